import {poll, request, unreachable} from '../api.js';
import {h} from '../dom.js';
import {clock} from '../format.js';
import {choice, colour, fields, heading, link, report, search} from '../parts.js';

const maxRows = 1000;
// These repeat on every line of a reconcile, so they show only when a line is opened.
const routine = ['controller', 'controllerGroup', 'controllerKind', 'reconcileID', 'namespace', 'name', 'logger', 'caller', 'stacktrace'];

export function logs(main, params, signal, status) {
  const filter = {source: '', level: '', text: '', object: '', ...params};
  const list = h('div.card.log', {tabindex: 0, 'aria-label': 'Log lines', role: 'log', 'aria-live': 'off'});
  const seen = h('datalist', {id: 'objects'});
  const objects = new Set();
  let reading, following = true, top = 0;

  const follow = on => {
    following = on;
    button.textContent = on ? 'Pause' : 'Resume';
  };
  const button = h('button.follow', {onclick: () => follow(!following)}, 'Pause');
  // Reading back holds the lines still.
  list.onscroll = () => {
    if (list.scrollTop < top && list.scrollHeight - list.scrollTop - list.clientHeight > 40) follow(false);
    top = list.scrollTop;
  };

  function append(page) {
    if (page.skipped) list.replaceChildren(h('p.gap.muted', 'Earlier lines are not shown. Narrow the filter to reach them.'));
    list.append(...page.lines.map(row));
    while (list.children.length > maxRows) list.firstChild.remove();
    for (const {object} of page.lines) {
      if (object && !objects.has(object) && objects.size < 200) seen.append(h('option', {value: object}));
      if (object && objects.size < 200) objects.add(object);
    }
    list.scrollTop = list.scrollHeight;
    top = list.scrollTop;
  }

  function read() {
    reading?.abort();
    reading = new AbortController();
    const both = AbortSignal.any([signal, reading.signal]);
    let after;
    follow(true);
    poll(both, 400, async () => {
      if (!following) return;
      const page = await request('logs', {...filter, after: after ?? 0}, {signal: both});
      if (after === undefined) list.replaceChildren();
      after = page.last;
      if (page.lines.length) append(page);
    }, error => unreachable(error) || report(error.message));
  }

  const set = key => value => {
    filter[key] = value;
    history.replaceState(null, '', link('logs', filter));
    read();
  };
  const sources = status.resources.filter(resource => resource.controllable).map(({name}) => [name, name]);
  main.append(
    heading('Logs', 'Live output of every process. Open a line to see all of its fields.'),
    h('div.toolbar',
      choice('Resource', [['', 'All resources'], ...sources], filter.source, set('source')),
      choice('Level', [['', 'All levels'], ['info', 'Info and above'], ['warn', 'Warnings and errors'], ['error', 'Errors']], filter.level, set('level')),
      search('Filter by text', filter.text, set('text')),
      search('Reconciled object', filter.object, set('object'), 'objects'), seen, button),
    list);
  read();
}

function row(line) {
  const kind = line.fields?.find(field => field.key === 'controllerKind')?.value;
  const inline = line.fields?.filter(({key}) => !line.object && !['logger', 'caller', 'stacktrace'].includes(key) || !routine.includes(key) && key !== kind);
  const cells = [
    h('time.muted', clock(line.time, true)),
    h('span.source', {css: colour(line.source)}, line.source),
    h('span.level', line.level),
    h('span.text', line.message, line.object && h('span.chip', line.object),
      inline?.slice(0, 12).map(({key, value}) => h('span.pair', ` ${key}=`, h('span', value.slice(0, 200))))),
  ];
  if (!line.fields) return h(`div.line.${line.level ?? ''}`, h('div.cells', cells));
  const details = h(`details.line.${line.level ?? ''}`, h('summary.cells', cells));
  details.addEventListener('toggle', () => details.append(fields(line.fields)), {once: true});
  return details;
}
