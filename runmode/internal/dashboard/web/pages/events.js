import {h} from '../dom.js';
import {clock} from '../format.js';
import {live} from '../live.js';
import {badge, card, heading, none, section, series, table} from '../parts.js';

const tones = {warning: 'warn', finding: 'bad', 'finding-cleared': 'good'};

export function events(main, _, signal) {
  main.append(heading('Events', 'What the run has done and noticed, the newest first.'));
  live(section(main), signal, {path: 'events'}, all => card('', table(['Time', 'Type', 'Resource', 'What happened'], all.map(row))));
}

const row = event => [
  h('span.mono.muted', clock(event.time)),
  badge(event.type, tones[event.type]),
  event.source ? series(event.source) : none(),
  h('p.what', event.text),
];
