import {h} from '../dom.js';
import {clock, duration} from '../format.js';
import {badge, card, empty, heading, link, live, search, section, series, table} from '../parts.js';

export function traces(main, _, signal) {
  let text = '';
  main.append(heading('Traces', 'What your processes send over OTLP, newest first.', search('Filter by name, service or ID', '', value => {
    text = value.toLowerCase();
    draw();
  })));
  const draw = live(section(main), signal, {path: 'traces', interval: 2000}, all => {
    if (!all.length) return card('', empty('No traces yet', 'Each process is given the OTEL_* variables, so an OTLP exporter with default settings sends here.'));
    const shown = all.filter(trace => [trace.name, trace.id, ...trace.services].join(' ').toLowerCase().includes(text));
    if (!shown.length) return card('', empty('No trace matches', 'Try a shorter filter.'));
    const longest = Math.max(...shown.map(trace => trace.duration)) || 1;
    return card('', table(['Time', 'Name', 'Services', 'Spans', 'Duration'], shown.map(trace => [
      h('span.mono.muted', clock(trace.start, true)),
      [h('a', {href: link('traces', {id: trace.id})}, h('strong', trace.name || trace.id)), ' ', trace.failed && badge('Error', 'bad')],
      h('div.inline', trace.services.map(series)),
      trace.spans,
      h('div.inline', h('span.meter', h('span', {css: {width: `${100 * trace.duration / longest}%`}})), duration(trace.duration)),
    ])));
  });
}
