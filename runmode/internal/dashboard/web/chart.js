import {h, svg} from './dom.js';
import {clock} from './format.js';
import {colour} from './parts.js';

const width = 520, height = 190, left = 58, right = 10, top = 12, bottom = 26;

// ceiling is a round number that halves into another.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].find(step => step * power >= value) * power;
}

// chart draws lines, each {name, points: [{time, value}]}. A point with no value is a gap.
export function chart({label, lines, from, to, format, least}) {
  const highest = ceiling(lines.flatMap(line => line.points).reduce((most, point) => Math.max(most, point.value ?? 0), least));
  const x = time => (left + (time - from) / (to - from) * (width - left - right)).toFixed(1);
  const y = value => (height - bottom - value / highest * (height - top - bottom)).toFixed(1);

  const draw = line => svg('g', {css: colour(line.name)}, runs(line.points).map(run => {
    const path = `M${run.map(point => `${x(point.time)} ${y(point.value)}`).join('L')}`;
    return run.length === 1 ? svg('circle', {cx: x(run[0].time), cy: y(run[0].value), r: 3})
      : [svg('path', {class: 'area', d: `${path}V${y(0)}H${x(run[0].time)}Z`}), svg('path', {class: 'stroke', d: path})];
  }), line.points.filter(point => point.value).map(point =>
    svg('circle', {class: 'spot', cx: x(point.time), cy: y(point.value), r: 4}, svg('title', {}, `${line.name}: ${format(point.value)} at ${clock(point.time)}`))));

  return h('div.chart', svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label},
    [0, highest / 2, highest].map(value => [
      svg('path', {class: 'grid', d: `M${left} ${y(value)}H${width - right}`}),
      svg('text', {x: left - 8, y: y(value), dy: 4, 'text-anchor': 'end'}, format(value))]),
    [[from, 'start'], [(from + to) / 2, 'middle'], [to, 'end']].map(([time, anchor]) =>
      svg('text', {x: x(time), y: height - 6, 'text-anchor': anchor}, clock(time))),
    lines.map(draw)));
}

// runs breaks a line where nothing was measured, as while the operator was stopped.
function runs(points) {
  const all = [];
  points.forEach((point, i) => {
    if (point.value === undefined) return;
    if (points[i - 1]?.value === undefined || point.time - points[i - 1].time > 7000) all.push([]);
    all.at(-1).push(point);
  });
  return all;
}
