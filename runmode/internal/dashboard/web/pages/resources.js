import {request} from '../api.js';
import {h} from '../dom.js';
import {count} from '../format.js';
import {badge, card, heading, link, live, none, note, report, section, series, table} from '../parts.js';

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
    const off = !enabled || busy.has(key);
    return h('button', {'aria-label': `${label} ${resource.name}`, 'aria-disabled': String(off), onclick: async () => {
      if (off) return;
      busy.add(key);
      draw();
      await request(`resources/${key}`, {}, {method: 'POST'}).catch(error => report(`${label} ${resource.name}: ${error.message}`));
      busy.delete(key);
    }}, label);
  };

  const row = resource => {
    const up = running.includes(resource.state);
    const facts = [
      resource.pid && `pid ${resource.pid}`,
      resource.reloads && count(resource.reloads, 'reload'),
      resource.crashes && `crashed ${count(resource.crashes, 'time')}`,
      resource.debugger && `debugger ${resource.debugger}`,
    ];
    const remark = resource.message ?? (resource.state === 'ready' && !resource.probed && 'not probed');
    return [
      [h('strong', series(resource.name)), h('p.small.muted.indent', [resource.kind, ...facts].filter(Boolean).join(' · '))],
      [badge(resource.state.replace('-', ' '), tones[resource.state]), remark && h('p.small.muted.message', remark)],
      resource.endpoints?.map(endpoint) ?? none(),
      resource.dependsOn?.map(name => h('span.chip', name)) ?? none(),
      resource.environment ? [resource.environment, h('p.small.muted', resource.namespace)] : resource.cluster ?? none(),
      resource.controllable && h('div.actions',
        h('a.button', {href: link('logs', {source: resource.name}), 'aria-label': `Logs of ${resource.name}`}, 'Logs'),
        action(resource, up ? 'Restart' : 'Start'), action(resource, 'Stop', up)),
    ];
  };

  const draw = live(section(main), signal, {path: 'status', interval: 500}, status => {
    const toned = tone => status.resources.filter(resource => tones[resource.state] === tone).length;
    const crashes = status.resources.reduce((sum, resource) => sum + resource.crashes, 0);
    return [
      heading('Resources', 'Everything that this AppHost runs or relies on.'),
      status.appHostEdited && note('the AppHost has been edited. Stop this run and start it again to use the edit.'),
      h('div.tiles',
        tile('Healthy', `${toned('good')} of ${status.resources.length}`),
        tile('Failing', toned('bad'), toned('bad')),
        tile('Crashes', crashes, crashes),
        tile('RBAC denials', status.denials.length, status.denials.length)),
      card('', table(['Name', 'State', 'Endpoints', 'Depends on', 'Cluster', h('span.hidden', 'Actions')], status.resources.map(row))),
    ];
  });
}

const tile = (label, value, alarming) => h('div.card.tile', h('span.muted', label), h(alarming ? 'strong.alarm' : 'strong', value));

const endpoint = ({name, url}) => h('p.nowrap', {title: name},
  /^https?:\/\//.test(url) ? h('a.mono', {href: url, target: '_blank', rel: 'noreferrer'}, url) : h('span.mono', url),
  !url.startsWith(`${name}:`) && h('span.small.muted', ` ${name}`));
