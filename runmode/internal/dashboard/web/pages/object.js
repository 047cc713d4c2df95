import {h, update} from '../dom.js';
import {age, qualified} from '../format.js';
import {backLink, link, objectLink} from '../links.js';
import {live} from '../live.js';
import {badge, card, choice, fields, heading, note, nothing, section, table} from '../parts.js';
import {onStatus, run, whyReadOnly} from '../run.js';
import {changeButtons} from './changes.js';
import {findingCard} from './findings.js';
import {columnValue} from './objects.js';
import {timeline} from './timeline.js';

export function object(main, {operator, crd, namespace = '', name, version = ''}, signal) {
  const query = {operator, crd, namespace, name, version};
  const [top, findings, facts, owned, source, history] = [h('div.stack'), h('div.stack'), h('div.stack'), h('div'), h('div'), h('div')];
  section(main).append(backLink('objects', 'Custom resources'), top, findings, h('div.columns', h('div.stack', facts, owned), h('div.stack', history, source)));
  update(top, heading(name, crd));
  let last;

  // The CRD's name is plural.group.
  const group = crd.slice(crd.indexOf('.') + 1);
  const kind = () => Object.entries(run.operators.find(o => o.name === operator)?.crds ?? {}).find(([, of]) => of === crd)?.[0].split('.')[0];
  const views = () => [
    h('a.button', {href: link('logs', {source: operator, object: qualified(query), kind: kind(), group})}, 'Logs of its reconciles'),
    h('a.button', {href: link('traces', {object: qualified(query)})}, 'Traces'),
  ];

  function gone(error) {
    if (!error.notFound) return undefined;
    update(top, heading([name, ' ', badge(last ? 'Deleted' : 'Not found')], [kind(), namespace && ` in ${namespace}`], h('div.buttons', views())));
    update(source);
    return card('', nothing(last ? 'It was deleted. This page shows it again if it comes back.' : 'The cluster has no such object. It may have been deleted.'));
  }

  const detail = live(facts, signal, {path: 'object', query, refused: gone}, o => {
    last = o;
    update(top, heading([o.name, ' ', o.deleting && badge('Terminating', 'warn')], [o.kind, o.namespace && ` in ${o.namespace}`, `, created ${age(o.created)} ago`],
      h('div.buttons', views(), changeButtons(query, o))), run.link === 'live' && whyReadOnly(operator) && h('p.small.muted', `Read only: ${whyReadOnly(operator)}.`));
    const versions = o.versions.length > 1 && choice('Version', o.versions.map(v => [v, v]), o.version, chosen => {
      query.version = chosen;
      window.history.replaceState(null, '', link('objects', query));
      detail.reload();
    });
    update(source, card(['YAML', versions], h('pre.yaml', {tabindex: 0}, o.yaml.split('\n').map(highlight))));
    return describe(o);
  });

  // The object's own request says why it cannot be read.
  live(owned, signal, {path: 'owned', query: {...query, version: ''}, interval: 500, refused: error => error.notFound && []}, tree =>
    card('Owns', note(tree.note), tree.children.length ? h('div.padded', branches(tree.children, query)) : !tree.note && nothing('It owns nothing.')));

  const isOwn = ({cleared, object}) => !cleared && object?.group === group && object.kind === kind() && qualified(object) === qualified(query);
  onStatus(signal, () => update(findings, run.status?.findings.filter(isOwn).map(findingCard)));
  timeline(history, signal, query);
}

const describe = o => [
  card('Conditions', o.conditions.length ? table(['Type', 'Status', 'Reason', 'Age'], o.conditions.map(c => [
    h('strong', c.type), [badge(c.status, c.tone), c.stale && badge('Stale', 'warn', 'It describes an earlier generation')],
    [h('span.name', c.reason), h('p.small.muted.message', c.message)], age(c.since)])) : nothing('It reports no conditions.')),
  o.columns.length > 0 && card('Columns', fields(o.columns.map(column => ({key: column.name, value: columnValue(column)})))),
  card('Events', note(o.note), o.events.length ? table(['Type', 'Reason', 'Count', 'Age'], o.events.map(e => [
    badge(e.type, e.type === 'Warning' ? 'warn' : ''), [h('span.name', e.reason), h('p.small.muted.message', e.message)], e.count, age(e.time)]), 'long') : nothing('There are no events.')),
  card('Finalizers', o.finalizers.length ? h('p.padded', o.finalizers.map(name => h('span.chip', name))) : nothing('Nothing holds up its deletion.')),
];

const branches = (nodes, owner) => nodes.length > 0 && h('ul.tree', nodes.map(node => h('li',
  h('span.chip', node.kind), objectLink(owner.operator, node, owner.namespace ? node.name : qualified(node)), ' ',
  node.deleting && badge('Terminating', 'warn'), branches(node.children, owner))));

function highlight(line) {
  const [, indent, key, rest] = line.match(/^([\s-]*)([\w./-]+)(:(?: .*)?)$/) ?? [];
  return key ? [indent, h('span.key', key), `${rest}\n`] : `${line}\n`;
}
