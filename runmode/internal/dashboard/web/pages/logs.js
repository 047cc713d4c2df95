import {poll, request, unreachable} from '../api.js';
import {h, update} from '../dom.js';
import {clock} from '../format.js';
import {keepFilter, link, objectAddress} from '../links.js';
import {waiting} from '../live.js';
import {choice, colour, empty, fields, heading, report, search} from '../parts.js';
import {onLink, run} from '../run.js';

const maxRows = 1000, maxSuggestions = 200;

export function logs(main, params, signal) {
  const filter = {source: '', level: '', text: '', object: '', kind: '', group: '', ...params};
  const list = h('div.card.log', {tabindex: 0, 'aria-label': 'Log lines', role: 'log', 'aria-live': 'off'});
  const [seen, kind] = [h('datalist', {id: 'objects'}), h('span')];
  const objects = new Set();
  let reading, after, following = true, top = 0;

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
    list.querySelector('.empty')?.remove();
    for (const line of page.lines) {
      // An entry comes again when its stack has grown.
      const earlier = line.seq <= after && list.querySelector(`[data-seq="${line.seq}"]`);
      if (earlier) earlier.replaceWith(row(line));
      else list.append(row(line));
      if (line.object && !objects.has(line.object) && objects.size < maxSuggestions) {
        objects.add(line.object);
        seen.append(h('option', {value: line.object}));
      }
    }
    while (list.children.length > maxRows) list.firstChild.remove();
    list.scrollTop = list.scrollHeight;
    top = list.scrollTop;
  }

  function read() {
    reading?.abort();
    reading = new AbortController();
    const both = AbortSignal.any([signal, reading.signal]);
    after = undefined;
    follow(true);
    list.replaceChildren(waiting());
    update(kind, filter.kind && h('button', {title: 'Show every kind', onclick: () => set({kind: '', group: ''})}, `${filter.kind} ✕`));
    poll(both, 400, async () => {
      if (!following) return;
      const page = await request('logs', {...filter, after: after ?? 0}, {signal: both});
      if (after === undefined) list.replaceChildren(noLines(filter));
      if (page.lines.length) append(page);
      after = page.last;
    }, error => unreachable(error) || report(error.message));
  }

  function set(change) {
    keepFilter('logs', Object.assign(filter, change));
    read();
  }
  const setter = key => value => set({[key]: value});
  const sources = (run.status?.resources ?? []).filter(resource => resource.controllable).map(({name}) => [name, name]);
  main.append(
    heading('Logs', 'Live output of every process. Open a line to see all of its fields and its stack.'),
    h('div.toolbar',
      choice('Resource', [['', 'All resources'], ...sources], filter.source, setter('source')),
      choice('Level', [['', 'All levels'], ['info', 'Info and above'], ['warn', 'Warnings and errors'], ['error', 'Errors']], filter.level, setter('level')),
      search('Filter by text', filter.text, setter('text')),
      search('Reconciled object', filter.object, setter('object'), 'objects'), seen, kind, button),
    list);
  onLink(signal, () => after === undefined && list.replaceChildren(waiting()));
  read();
}

const noLines = filter => Object.values(filter).some(Boolean)
  ? empty('No lines match', h('a', {href: '#logs'}, 'Clear the filter')) : empty('No lines yet', 'What a process prints appears here.');

// objectChip leads to the object's page. With no kind it leads to a search, and with a kind that has no pages to the object's lines.
function objectChip({source, object, kind, group}) {
  const [name, namespace] = object.split('/').reverse();
  const href = kind ? objectAddress(source, {group, kind, namespace, name}) ?? link('logs', {object, kind, group}) : link('objects', {text: object});
  return h('a.chip', {href}, kind && `${kind} `, object);
}

function row(line) {
  const cells = [
    h('time.muted', clock(line.time, true)),
    h('span.source', {css: colour(line.source)}, line.source),
    h('span.level', line.level),
    h('span', h('span.text', line.object && objectChip(line), line.brief,
      line.details?.slice(0, 12).map(({key, value}) => h('span.pair', ` ${key}=`, h('span', value.slice(0, 200))))),
    line.folded?.slice(0, 5).map(text => h('span.frame', text))),
  ];
  const attributes = {'data-seq': line.seq};
  if (!line.fields && !line.stack) return h(`div.line.${line.level ?? ''}`, attributes, h('div.cells', cells));
  const details = h(`details.line.${line.level ?? ''}`, attributes, h('summary.cells', cells));
  const all = [...line.fields ?? [], ...line.stack ? [{key: 'stack', value: line.stack}] : []];
  details.addEventListener('toggle', () => details.append(fields(all)), {once: true});
  return details;
}
