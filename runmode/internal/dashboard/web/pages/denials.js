import {h} from '../dom.js';
import {badge, card, empty, heading, live, section, series, table} from '../parts.js';

export function denials(main, _, signal) {
  main.append(heading('RBAC denials', 'What an operator tried that its roles do not allow.'));
  live(section(main), signal, {path: 'status'}, status => card('', status.denials.length
    ? table(['Operator', 'Verb', 'Resource', 'Namespace', 'Marker that grants it'], status.denials.map(row))
    : empty('Nothing has been denied', 'A request that an operator’s roles do not allow appears here, with the marker that grants it.')));
}

const row = denial => [
  series(denial.operator),
  badge(denial.verb, 'bad'),
  [h('strong', denial.resource), h('p.small.muted', [denial.group, denial.purpose && `to ${denial.purpose}`].filter(Boolean).join(' · '))],
  denial.namespace || 'Whole cluster',
  h('code.marker', denial.marker),
];
