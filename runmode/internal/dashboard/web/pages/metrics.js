import {chart} from '../chart.js';
import {h} from '../dom.js';
import {count, duration, number} from '../format.js';
import {keepFilter} from '../links.js';
import {live} from '../live.js';
import {card, choice, empty, heading, note, section, series} from '../parts.js';
import {isLive, run} from '../run.js';

const charts = [
  {title: 'Reconcile rate', unit: 'per second', key: 'rate', format: number, least: 1},
  {title: 'Errors', unit: 'per second', key: 'errors', format: number, least: 1},
  {title: 'Latency', unit: '95th percentile', key: 'latency', format: duration, least: 1},
  {title: 'Queue depth', unit: 'objects waiting', key: 'depth', format: number, least: 2},
];

export function metrics(main, params, signal) {
  let minutes = Number(params.minutes) || 5;
  main.append(heading('Metrics', 'How each controller is doing, from the operator’s own metrics.',
    choice('Period', [['1', 'Last minute'], ['5', 'Last 5 minutes'], ['15', 'Last 15 minutes']], String(minutes), value => {
      minutes = Number(value);
      keepFilter('metrics', {minutes});
      draw();
    })));
  const {draw} = live(section(main), signal, {path: 'metrics', interval: 2000}, operators =>
    operators.length ? operators.map(operator => show(operator, minutes)) : card('', empty('No operators yet', 'Charts appear once an operator runs.')));
}

function show({operator, controllers, note: problem}, minutes) {
  const to = isLive() ? Date.now() : run.heard, start = to - minutes * 60000;
  const total = (c, key) => c.points.reduce((sum, point) => point.time >= start ? sum + point[key] : sum, 0);
  const title = h('div.legend', h('h2', operator), controllers.map(c =>
    h('span', series(c.name), h('span.muted', ` ${count(total(c, 'reconciles'), 'reconcile')}, ${count(total(c, 'failures'), 'error')}`))));
  if (!controllers.length) return [title, note(problem || 'Waiting for the first figures.')];
  // A young run fills the chart, where the whole period would leave it mostly blank.
  const first = Math.min(...controllers.map(c => c.points[0].time));
  const from = Math.max(start, Math.min(first, to - 10000));
  return [title, note(problem), h('div.columns', charts.map(({title, unit, key, format, least}) => card([title, h('span.muted', unit)], chart({
    label: `${title} of ${operator}`, from, to, format, least,
    lines: controllers.map(c => ({name: c.name, points: c.points.filter(p => p.time >= from).map(p => ({time: p.time, value: p[key]}))})),
  }))))];
}
