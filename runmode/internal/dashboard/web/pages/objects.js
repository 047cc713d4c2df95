import {h, update} from '../dom.js';
import {age, count, number} from '../format.js';
import {keepFilter, link} from '../links.js';
import {live} from '../live.js';
import {badge, button, card, choice, empty, heading, none, note, search, section, table} from '../parts.js';
import {findingTitles} from './findings.js';
import {openSamples} from './samples.js';

export function objects(main, params, signal) {
  const filter = {text: '', crd: '', in: '', failing: '', page: '', ...params};
  const set = key => value => {
    Object.assign(filter, {page: ''}, {[key]: value});
    keepFilter('objects', filter);
    list.reload();
  };
  const namespaces = h('span');
  keepFilter('objects', filter);
  main.append(
    heading('Custom resources', 'The objects of your operators’ kinds, in every namespace, with the failing ones first.',
      button('Apply a sample', {}, () => openSamples(signal))),
    h('div.toolbar', search('Filter by name, reason, message or column', filter.text, set('text')), namespaces,
      choice('Health', [['', 'Failing or not'], ['true', 'Only failing']], filter.failing, set('failing'))));

  const list = live(section(main), signal, {path: 'objects', query: filter}, result => {
    const known = new Set([...result.namespaces, filter.in].filter(Boolean));
    update(namespaces, choice('Namespace', [['', 'All namespaces'], ...[...known].map(name => [name, name])], filter.in, set('in')));
    if (!result.kinds.length) return card('', empty('No kinds yet', 'They appear once an operator with CRDs is prepared.'));
    const loading = result.kinds.filter(kind => kind.loading).map(kind => kind.kind);
    return [
      kindButtons(result.kinds, filter.crd, set('crd')),
      [...new Set(result.kinds.map(kind => kind.note))].slice(0, 4).map(note),
      note(loading.length > 0 && `Still reading every ${loading.join(', ')}, so the list is not whole.`),
      card('', result.items.length ? [rows(result.items), pager(result, set('page'))] : nothing(result.kinds, filter.crd)),
    ];
  });
}

const sum = (kinds, key) => kinds.reduce((total, kind) => total + kind[key], 0);

// kindButtons has one for each kind with objects. The others share a line.
function kindButtons(kinds, chosen, choose) {
  const one = (crd, title, same) => h('button.kind', {'aria-pressed': String(crd === chosen), title: crd, onclick: () => choose(crd)},
    title, ' ', h('span.muted', number(sum(same, 'total'))), sum(same, 'failing') > 0 && h('span.alarm', ` · ${number(sum(same, 'failing'))} failing`));
  const byCRD = [...Map.groupBy(kinds, kind => kind.name)];
  const shown = byCRD.filter(([crd, same]) => crd === chosen || sum(same, 'total') > 0);
  const bare = byCRD.filter(entry => !shown.includes(entry) && !entry[1][0].note && !entry[1][0].loading).map(([, same]) => same[0].kind);
  // Two groups may each have a kind of one name.
  const title = ({kind, name}) => kind && !kinds.some(other => other.kind === kind && other.name !== name) ? kind : name;
  return h('div.kinds', one('', 'All', kinds), shown.map(([crd, same]) => one(crd, title(same[0]), same)),
    bare.length > 0 && h('span.small.muted', {title: bare.join(', ')}, `${count(bare.length, 'kind')} with no objects`));
}

function nothing(kinds, crd) {
  const chosen = kinds.filter(kind => !crd || kind.name === crd), total = sum(chosen, 'total');
  if (total) return empty('None match', ['The filter leaves out all of ', count(total, 'object'), '. ', h('a', {href: '#objects'}, 'Clear it')]);
  if (chosen.some(kind => kind.loading || kind.note)) return empty('None have been read', 'The note above says why.');
  return empty('There are no objects yet', 'Apply a sample, or create one with kubectl.');
}

function pager({page, pageSize, matched, items}, turn) {
  const first = (page - 1) * pageSize + 1, last = first + items.length - 1;
  return h('div.pager', h('span.muted', `${number(first)}–${number(last)} of ${number(matched)}`),
    matched > pageSize && [button('Previous', {off: page === 1}, () => turn(page - 1)), button('Next', {off: last === matched}, () => turn(page + 1))]);
}

// rows gives one kind its printer columns. Among several kinds, those share a cell.
function rows(items) {
  const narrow = item => item.columns.filter(column => !column.wide);
  const names = new Set(items.map(item => item.crd)).size === 1 && [...new Set(items.flatMap(narrow).map(column => column.name))];
  const columns = item => names
    ? names.map(name => columnValue(item.columns.find(column => column.name === name)))
    : [narrow(item).filter(column => column.value).map(column => h('span.column', h('span.muted', `${column.name} `), columnValue(column)))];
  const several = new Set(items.map(item => item.operator)).size > 1;
  return table(['Name', 'Kind', 'Conditions', ...names || ['Columns'], 'Age'], items.map(item => [
    [h('a.name', {href: link('objects', {operator: item.operator, crd: item.crd, namespace: item.namespace, name: item.name})}, h('strong', item.name)),
      h('p.small.muted', item.namespace)],
    [item.kind, several && h('p.small.muted', item.operator)],
    marks(item),
    ...columns(item),
    age(item.created),
  ]));
}

function marks(item) {
  const all = [
    item.deleting && badge('Terminating', 'warn', item.finalizers.join(', ')),
    ...(item.findings ?? []).map(kind => badge(findingTitles[kind] ?? kind, 'bad')),
    ...item.conditions.map(c => badge([c.status === 'True' ? c.type : `${c.type}: ${c.reason || c.status}`, c.stale && ' (stale)'], c.tone, c.message)),
  ].filter(Boolean);
  return all.length ? all : none();
}

export function columnValue(column) {
  if (!column?.value) return none();
  if (column.tone) return badge(column.value, column.tone);
  return h('span.value', {title: column.value}, column.type === 'date' ? age(column.value) : column.value);
}
