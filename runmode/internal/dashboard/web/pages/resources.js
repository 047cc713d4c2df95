import {post} from '../api.js';
import {failure} from '../dialog.js';
import {h, update} from '../dom.js';
import {count} from '../format.js';
import {link} from '../links.js';
import {waiting} from '../live.js';
import {badge, button, card, heading, none, note, report, section, series, table} from '../parts.js';
import {isLive, onStatus, openFindings, run} from '../run.js';

const tones = {
  ready: 'good', completed: 'good',
  starting: 'warn', building: 'warn', standby: 'warn', stopping: 'warn',
  unhealthy: 'bad', crashed: 'bad', 'edit-failed': 'bad',
};
const running = ['ready', 'starting', 'building', 'edit-failed', 'standby', 'unhealthy', 'crashed'];

export function resources(main, _, signal) {
  const busy = new Set();

  const action = (resource, label, enabled = true) => {
    const key = `${encodeURIComponent(resource.name)}/${label.toLowerCase()}`;
    return button(label, {name: `${label} ${resource.name}`, off: !enabled || busy.has(key) || !isLive()}, async () => {
      busy.add(key);
      draw();
      await post(`resources/${key}`).catch(error => report(`${label} ${resource.name}: ${failure(error)}`));
      busy.delete(key);
    });
  };

  const row = resource => {
    const up = running.includes(resource.state);
    const facts = [
      resource.pid && `pid ${resource.pid}`,
      resource.reloads && count(resource.reloads, 'reload'),
      resource.crashes && `crashed ${count(resource.crashes, 'time')}`,
      resource.debugger && `debugger ${resource.debugger}`,
    ];
    return [
      [h('strong', series(resource.name)), h('p.small.muted.indent', [resource.kind, ...facts].filter(Boolean).join(' · '))],
      isLive() ? state(resource) : badge('unknown'),
      resource.endpoints?.map(endpoint) ?? none(),
      resource.dependsOn?.map(name => h('span.chip', name)) ?? none(),
      resource.environment ? [resource.environment, h('p.small.muted', resource.namespace)] : resource.cluster ?? none(),
      resource.controllable && h('div.actions',
        h('a.button', {href: link('logs', {source: resource.name}), 'aria-label': `Logs of ${resource.name}`}, 'Logs'),
        action(resource, up ? 'Restart' : 'Start'), action(resource, 'Stop', up)),
    ];
  };

  main.append(heading('Resources', 'Everything that this AppHost runs or relies on.'));
  const body = section(main);
  const draw = () => update(body, !run.status ? waiting() : [
    run.status.appHostEdited && note('the AppHost has been edited. Stop this run and start it again to use the edit.'),
    tiles(run.status.resources),
    card('', table(['Name', 'State', 'Endpoints', 'Depends on', 'Cluster', h('span.hidden', 'Actions')], run.status.resources.map(row), 'with-actions')),
  ]);
  onStatus(signal, draw);
  draw();
}

const unchecked = resource => resource.state === 'ready' && !resource.probed;

function state(resource) {
  if (unchecked(resource)) return [badge('ready'), h('p.small.muted', 'not probed')];
  // A banner has the whole of a message of several lines.
  const remark = resource.message?.split('\n')[0];
  return [badge(resource.state.replace('-', ' '), tones[resource.state]), remark && h('p.small.muted.message', remark)];
}

function tiles(all) {
  const healthy = all.filter(resource => tones[resource.state] === 'good' && !unchecked(resource)).length;
  const failing = all.filter(resource => tones[resource.state] === 'bad').length;
  const crashes = all.reduce((sum, resource) => sum + resource.crashes, 0);
  const notProbed = all.filter(unchecked).length, findings = openFindings().length;
  return h('div.tiles',
    tile('Healthy', [`${healthy} of ${all.length}`, notProbed > 0 && h('span.small.muted', ` (${notProbed} not probed)`)]),
    tile('Failing', failing, failing), tile('Crashes', crashes, crashes), tile(h('a', {href: '#findings'}, 'Findings'), findings, findings));
}

const tile = (label, value, alarming) =>
  h('div.card.tile', h('span.muted', label), isLive() ? h(alarming ? 'strong.alarm' : 'strong', value) : h('strong.muted', '–'));

const endpoint = ({name, url}) => h('p.endpoint', {title: name},
  /^https?:\/\//.test(url) ? h('a.mono', {href: url, target: '_blank', rel: 'noreferrer'}, url) : h('span.mono', url),
  !url.startsWith(`${name}:`) && h('span.small.muted', ` ${name}`));
