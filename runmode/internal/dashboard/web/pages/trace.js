import {h} from '../dom.js';
import {clock, count, duration} from '../format.js';
import {backLink} from '../links.js';
import {live} from '../live.js';
import {badge, card, colour, fields, heading, note, section, series} from '../parts.js';

export function trace(main, {id}, signal) {
  let chosen;
  section(main).append(backLink('traces', 'Traces'));
  const {draw} = live(section(main), signal, {path: `traces/${encodeURIComponent(id)}`, interval: 2000}, ({spans, dropped}) => {
    const start = spans[0].start;
    const total = Math.max(...spans.map(span => span.start - start + span.duration)) || 1;
    const selected = spans.find(span => span.id === chosen) ?? spans.find(span => span.failed) ?? spans[0];
    const percent = ms => `${100 * ms / total}%`;

    const row = ({span, depth}) => h('button.span', {'aria-pressed': String(span === selected), css: colour(span.service), onclick: () => {
      chosen = span.id;
      draw();
    }},
      h('span.label', {css: {'padding-left': `${Math.min(depth, 12) * 16}px`}}, series(span.service), h('strong', span.name), span.failed && badge('Error', 'bad')),
      h('span.track', h(span.failed ? 'span.bar.failed' : 'span.bar', {css: {left: percent(span.start - start), width: percent(span.duration)}})),
      h('span.muted', duration(span.duration)));

    return [
      heading(spans[0].name, `${clock(start, true)} · ${duration(total)} · ${count(spans.length, 'span')} · ${id}`),
      note(dropped > 0 && `${count(dropped, 'more span')} did not fit.`),
      card('', h('div.span.ruler', h('span', 'Span'), h('span.ticks', [0, 1, 2, 3, 4].map(i => h('span', duration(total * i / 4)))), h('span')),
        h('div.spans', nest(spans).map(row))),
      card([selected.name, h('span.muted', selected.service)], fields([
        {key: 'span', value: selected.id}, {key: 'starts after', value: duration(selected.start - start)},
        {key: 'duration', value: duration(selected.duration)}, ...selected.attributes ?? []])),
    ];
  });
}

// nest puts each span under its parent. One whose parent has not arrived, or is in a cycle, stands alone.
function nest(spans) {
  const children = Map.groupBy(spans, span => span.parent), ids = new Set(spans.map(span => span.id));
  const rows = new Map();
  const visit = (span, depth) => {
    if (rows.has(span)) return;
    rows.set(span, {span, depth});
    children.get(span.id)?.forEach(child => visit(child, depth + 1));
  };
  [...spans.filter(span => !ids.has(span.parent)), ...spans].forEach(span => visit(span, 0));
  return [...rows.values()];
}
