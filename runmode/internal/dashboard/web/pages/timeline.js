import {h} from '../dom.js';
import {clock, count, duration} from '../format.js';
import {link, objectLink} from '../links.js';
import {live} from '../live.js';
import {badge, button, card, choice, note, nothing} from '../parts.js';

const step = 30;
const views = {
  '': ['Everything', () => true],
  changes: ['Edits and writes', entry => ['edit', 'write', 'conflict', 'refused'].includes(entry.type)],
  problems: ['Problems', entry => Boolean(tone(entry))],
};

function tone({type, level}) {
  if (type === 'refused' || level === 'error') return 'bad';
  return type === 'conflict' || level === 'warn' ? 'warn' : '';
}

// timeline keeps an element showing what happened to an object, the newest first.
export function timeline(element, signal, {operator, crd, namespace, name}) {
  let view = '', shown = step;
  const refused = error => card('Timeline', nothing(error.message));
  const {draw} = live(element, signal, {path: '/v1/timeline', query: {operator, kind: crd, namespace, name}, refused}, ({object, entries, notes}) => {
    const chosen = (entries ?? []).filter(views[view][1]).reverse();
    const chooser = choice('Entries', Object.entries(views).map(([key, [title]]) => [key, title]), view, value => {
      view = value;
      draw();
    });
    const more = () => {
      shown += 10 * step;
      draw();
    };
    return card(['Timeline', h('span.muted', 'newest first'), chooser], notes?.map(note),
      chosen.length ? h('ol.timeline', chosen.slice(0, shown).map(entry => row(entry, operator, object))) : nothing('Nothing has been seen.'),
      chosen.length > shown && h('div.pager', h('span.muted', count(chosen.length - shown, 'earlier item')), button('Show more', {}, more)));
  });
}

const row = (entry, operator, own) => h('li',
  h('time.mono.muted', {title: clock(entry.time, true)}, clock(entry.time)), h('span', badge(entry.type, tone(entry))),
  h('div', h('p.what', what(entry, operator, own), entry.count > 1 && h('strong', ` ×${entry.count}`)), entry.changes?.map(change)));

function what(entry, operator, own) {
  const {type, by, verb, object, subresource, reason, text} = entry;
  if (type === 'log') return h('span.mono', text);
  if (type === 'trace') return [h('a', {href: link('traces', {id: entry.trace})}, text || entry.trace), h('span.muted', ` ${duration(1000 * (entry.seconds ?? 0))}`)];
  if (type === 'event') return [h('strong', reason), ` ${text ?? ''}`];
  const child = object && (object.kind !== own.kind || object.name !== own.name);
  return [h('strong', verb), child && [' ', objectLink(operator, object, `${object.kind} ${object.name}`)], subresource && ` ${subresource}`,
    by && h('span.muted', ` by ${by}`), text && `: ${text}`];
}

const change = ({path, from, to}) => h('p.change', {tabindex: `${path}${from}${to}`.length > 80 && 0},
  h('span.muted', `${path} `), from && h('del', from), from && to && ' → ', to && h('ins', to));
