import {h} from '../dom.js';
import {clock, duration} from '../format.js';
import {keepFilter, link} from '../links.js';
import {live} from '../live.js';
import {badge, card, choice, empty, heading, none, search, section, series, table} from '../parts.js';

export function traces(main, params, signal) {
  const filter = {text: '', object: '', failed: '', ...params};
  const set = key => value => {
    filter[key] = value;
    keepFilter('traces', filter);
    list.reload();
  };
  keepFilter('traces', filter);
  main.append(heading('Traces', 'What your processes send over OTLP, newest first.'),
    h('div.toolbar', search('Filter by name, object, error or attribute', filter.text, set('text')), search('Object, as namespace/name', filter.object, set('object')),
      choice('Result', [['', 'Failed or not'], ['true', 'Only failed']], filter.failed, set('failed'))));
  const list = live(section(main), signal, {path: 'traces', query: filter, interval: 2000}, shown => {
    if (shown.length) return card('', rows(shown));
    if (Object.values(filter).some(Boolean)) return card('', empty('No trace matches', h('a', {href: '#traces'}, 'Clear the filter')));
    return card('', empty('No traces yet', 'Each process is given the OTEL_* variables, so an OTLP exporter with default settings sends here.'));
  });
}

function objectCell(object) {
  const [name, ...namespace] = object.split('/').reverse();
  return [h('a.name', {href: link('objects', {text: object})}, name), h('p.small.muted', namespace.join('/'))];
}

function rows(shown) {
  const longest = Math.max(...shown.map(trace => trace.duration)) || 1;
  return table(['Time', 'Name', 'Object', 'Services', 'Spans', 'Duration'], shown.map(trace => [
    h('span.mono.muted', clock(trace.start, true)),
    [h('a', {href: link('traces', {id: trace.id})}, h('strong', trace.name || trace.id)), ' ', trace.failed && badge('Error', 'bad'),
      trace.error && h('p.small.muted.message', trace.error)],
    trace.object ? objectCell(trace.object) : none(),
    h('div.inline', trace.services.map(series)),
    trace.spans,
    h('div.inline', h('span.meter', h('span', {css: {width: `${100 * trace.duration / longest}%`}})), duration(trace.duration)),
  ]));
}
