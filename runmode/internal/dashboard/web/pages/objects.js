import {h} from '../dom.js';
import {age, qualified} from '../format.js';
import {badge, card, empty, heading, link, live, none, note, search, section, table} from '../parts.js';

// For these, True is the bad news.
const negative = /Degraded|Stalled|Fail|Error|Pressure|Unavailable|NotReady/;

export function tone({type, status}) {
  if (status !== 'True' && status !== 'False') return 'warn';
  if (/Progressing|Reconciling|Suspended/.test(type)) return '';
  return (status === 'True') !== negative.test(type) ? 'good' : 'bad';
}

export function objects(main, params, signal) {
  let text = '';
  main.append(heading('Custom resources', 'The objects of your operators’ kinds, in every namespace.', search('Filter by name', '', value => {
    text = value.toLowerCase();
    draw();
  })));
  const draw = live(section(main), signal, {path: 'kinds', query: {items: ''}, interval: 2000}, all => {
    const kinds = all.filter(kind => !params.crd || kind.name === params.crd);
    if (!kinds.length) return card('', empty('No kinds yet', 'They appear once an operator with CRDs is prepared.'));
    return kinds.map(kind => {
      const items = (kind.items ?? []).filter(item => qualified(item).toLowerCase().includes(text));
      return card([kind.kind || kind.name, h('span.muted', `${kind.name} in ${kind.environment}`)],
        note(kind.note), note(kind.more && `Only the first ${kind.items.length} are listed.`),
        items.length ? table(['Name', 'Namespace', 'Conditions', 'Finalizers', 'Age'], items.map(item => row(kind, item)))
          : h('p.muted.padded', text ? 'None match the filter.' : 'There are none.'));
    });
  });
}

const row = (kind, item) => [
  [h('a', {href: link('objects', {operator: kind.operator, crd: kind.name, namespace: item.namespace, name: item.name})}, h('strong', item.name)),
    ' ', item.deleting && badge('Terminating', 'warn')],
  item.namespace || none(),
  item.conditions.length ? item.conditions.map(c => badge(c.status === 'True' ? c.type : `${c.type}: ${c.reason || c.status}`, tone(c), c.message)) : none(),
  item.finalizers.length ? item.finalizers.map(name => h('span.chip', name)) : none(),
  age(item.created),
];
