import {post} from '../api.js';
import {failure, openDialog} from '../dialog.js';
import {h, update} from '../dom.js';
import {live} from '../live.js';
import {button, card, empty, note, report, series, table} from '../parts.js';
import {run, whyReadOnly} from '../run.js';

export function openSamples(signal) {
  const [list, problem, closed] = [h('div.stack'), h('div', {role: 'alert'}), new AbortController()];
  const dialog = openDialog('Apply a sample', list, problem, h('div.buttons', h('button', {onclick: () => dialog.close()}, 'Close')));
  dialog.addEventListener('close', () => closed.abort());
  let busy = false;

  async function apply({operator, file}) {
    busy = true;
    draw();
    try {
      report(await post('samples/apply', {operator, file}), 'good');
      dialog.close();
    } catch (error) {
      update(problem, note(failure(error)));
    }
    busy = false;
    draw();
  }

  const row = sample => [
    [h('strong.name', sample.file), h('p.small.muted', sample.objects.slice(0, 10).join(', '), sample.objects.length > 10 && ` and ${sample.objects.length - 10} more`),
      sample.problem && h('p.small.alarm', sample.problem)],
    series(sample.operator),
    h('div.actions', button('Apply', {name: `Apply ${sample.file}`, off: busy || sample.problem || whyReadOnly(sample.operator)}, () => apply(sample))),
  ];
  const {draw} = live(list, AbortSignal.any([signal, closed.signal]), {path: 'samples', interval: 3000}, samples => [
    [...new Set(run.operators.map(operator => operator.readOnly))].map(note),
    card('', samples.length ? table(['File', 'Operator', h('span.hidden', 'Actions')], samples.map(row))
      : empty('No samples', 'A sample is a seed, or a file in config/samples, examples, example or samples, with an object of an operator’s kinds.')),
  ]);
}
