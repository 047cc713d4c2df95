import {h} from '../dom.js';
import {link} from '../links.js';
import {live} from '../live.js';
import {badge, card, empty, heading, none, section, series, table} from '../parts.js';

const tones = {Established: 'good', Pending: 'warn', Terminating: 'warn', Missing: 'bad'};

export function crds(main, _, signal) {
  main.append(heading('CRDs', 'The definitions that your operators need, and what becomes of them.'));
  live(section(main), signal, {path: 'kinds', interval: 2000}, kinds => card('', kinds.length
    ? table(['Kind', 'State', 'Versions', 'Operator', 'Policy', 'Owner'], kinds.map(row))
    : empty('No CRDs yet', 'They appear once an operator with CRDs is prepared.')));
}

const row = crd => [
  [h('a', {href: link('objects', {crd: crd.name})}, h('strong', crd.kind || crd.name)), h('p.small.muted.name', [crd.name, crd.scope].filter(Boolean).join(' · '))],
  [badge(crd.state, tones[crd.state]), crd.note && h('p.small.muted.message', crd.note)],
  crd.versions?.map(version => h('span.chip', version, version === crd.storage && crd.versions.length > 1 && ' (stored)')) ?? none(),
  [series(crd.operator), h('p.small.muted.indent', `in ${crd.environment}`)],
  h('span.chip', crd.policy),
  crd.owner ? [crd.owner, h('p.small.muted', crd.ephemeral ? 'Goes with its last run' : 'Stays after the run')] : none(),
];
