import {h, update} from '../dom.js';
import {clock, count} from '../format.js';
import {keepFilter, objectLink} from '../links.js';
import {live, waiting} from '../live.js';
import {badge, button, card, choice, empty, heading, note, nothing, section, series, table} from '../parts.js';
import {onStatus, run} from '../run.js';

export const findingTitles = {
  'hot-loop': 'Hot loop', 'crash': 'Crash', 'pruned-field': 'Pruned field',
  'stuck-deletion': 'Stuck deletion', 'failing-reconcile': 'Failing reconcile', 'missing-right': 'Missing right',
  'missing-kind': 'Missing kind',
};

export function findings(main, params, signal) {
  let kind = params.kind ?? '';
  main.append(heading('Findings', 'What your operators were seen to do wrong, and what has been fixed.',
    choice('Kind', [['', 'All kinds'], ...Object.entries(findingTitles)], kind, value => {
      kind = value;
      keepFilter('findings', {kind});
      draw();
    })));
  const list = section(main);
  function draw() {
    if (!run.status) return update(list, waiting());
    const all = run.status.findings.filter(finding => !kind || finding.kind === kind).reverse();
    const sorted = [...all.filter(finding => !finding.cleared), ...all.filter(finding => finding.cleared)];
    update(list, sorted.length ? sorted.map(findingCard)
      : card('', empty(kind ? 'No findings of this kind' : 'No findings', 'Only what an operator has done during this run is judged.')));
  }
  onStatus(signal, draw);
  draw();
  rights(section(main), signal);
}

export function findingCard({kind, operator, object, summary, evidence, fix, denial, refused, times, first, since, cleared}) {
  const when = [
    times > 1 ? `first at ${clock(first)}, back at ${clock(since)} (${count(times, 'time')} in all)` : `found at ${clock(since)}`,
    cleared && `fixed at ${clock(cleared)}`,
  ];
  return h(cleared ? 'section.card.finding.fixed' : 'section.card.finding',
    h('h2', cleared ? badge('Fixed', 'good') : badge(refused ? 'Denied' : 'Open', 'bad'), findingTitles[kind] ?? kind, series(operator),
      object && h('span', objectLink(operator, object)), h('span.muted.when', when.filter(Boolean).join(', '))),
    h('div.padded', h('p', summary), !cleared && [
      evidence.length > 0 && h('pre', evidence.join('\n')),
      h('p', h('strong', 'Likely fix: '), withMarker(fix, denial?.marker))]));
}

// withMarker sets a marker apart, so that one click selects it.
function withMarker(fix, marker) {
  if (!marker || !fix.includes(marker)) return fix;
  const [before, ...after] = fix.split(marker);
  return [before, h('code.marker', marker), after.join(marker)];
}

// rights says whose requests are not judged, and lists the rights never used once that is asked for.
function rights(element, signal) {
  let asked = false;
  const ask = () => {
    asked = true;
    draw();
  };
  const {draw} = live(element, signal, {path: '/v1/rights', interval: 2000}, operators => {
    const rows = operators.flatMap(({operator, unused}) => (unused ?? []).map(right =>
      [series(operator), right.role, [right.resource, h('p.small.muted', right.group)], right.verbs.map(verb => h('span.chip', verb))]));
    return [
      operators.map(({operator, notChecked}) => note(notChecked && `The rights of ${operator} are not checked: ${notChecked}`)),
      !asked ? h('div', button('List the rights never used', {}, ask))
        : card(['Rights never used', h('span.muted', 'This is advice: code that has not run yet may need them.')],
          rows.length ? table(['Operator', 'Role', 'Resource', 'Verbs'], rows) : nothing('There are none.')),
    ];
  });
}
