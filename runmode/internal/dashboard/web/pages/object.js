import {h, update} from '../dom.js';
import {age, qualified} from '../format.js';
import {badge, card, heading, link, live, note, section, table} from '../parts.js';
import {tone} from './objects.js';

export function object(main, params, signal) {
  const [top, facts, owned, source] = [h('div'), h('div.stack'), h('div'), h('div')];
  section(main).append(h('a', {href: '#objects'}, '← Custom resources'), top, h('div.columns', h('div.stack', facts, owned), source));

  live(facts, signal, {path: 'object', query: params, interval: 2000}, o => {
    update(top, heading([o.name, ' ', o.deleting && badge('Terminating', 'warn')], [o.kind, o.namespace && ` in ${o.namespace}`, `, created ${age(o.created)} ago`],
      h('a.button', {href: link('logs', {object: qualified(o)})}, 'Logs of its reconciles')));
    update(source, card('YAML', h('pre.yaml', {tabindex: 0}, o.yaml.split('\n').map(highlight))));
    return [
      card('Conditions', o.conditions.length ? table(['Type', 'Status', 'Reason', 'Age'], o.conditions.map(c => [
        h('strong', c.type), [badge(c.status, tone(c)), c.stale && badge('Stale', 'warn', 'It describes an earlier generation')],
        [c.reason, h('p.small.muted', c.message)], age(c.since)])) : nothing('It reports no conditions.')),
      card('Events', note(o.note), o.events.length ? table(['Type', 'Reason', 'Count', 'Age'], o.events.map(e => [
        badge(e.type, e.type === 'Warning' ? 'warn' : ''), [e.reason, h('p.small.muted', e.message)], e.count, age(e.time)])) : nothing('There are no events.')),
      card('Finalizers', o.finalizers.length ? h('p.padded', o.finalizers.map(name => h('span.chip', name))) : nothing('Nothing holds up its deletion.')),
    ];
  });

  // This asks the cluster about every kind, so it is repeated seldom.
  live(owned, signal, {path: 'owned', query: params, interval: 10000}, tree =>
    card('Owns', note(tree.note), tree.children.length ? h('div.padded', branches(tree.children, params.namespace)) : nothing('It owns nothing.')));
}

const nothing = text => h('p.muted.padded', text);

const branches = (nodes, namespace) => nodes.length > 0 && h('ul.tree', nodes.map(node => h('li',
  h('span.chip', node.kind), namespace ? node.name : qualified(node), ' ', node.deleting && badge('Terminating', 'warn'), branches(node.children, namespace))));

function highlight(line) {
  const [, indent, key, rest] = line.match(/^([\s-]*)([\w./-]+)(:(?: .*)?)$/) ?? [];
  return key ? [indent, h('span.key', key), `${rest}\n`] : `${line}\n`;
}
