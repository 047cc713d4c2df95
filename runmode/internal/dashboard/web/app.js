import {banners, runBadge} from './banners.js';
import {h, update} from './dom.js';
import {crds} from './pages/crds.js';
import {events} from './pages/events.js';
import {findings} from './pages/findings.js';
import {logs} from './pages/logs.js';
import {metrics} from './pages/metrics.js';
import {object} from './pages/object.js';
import {objects} from './pages/objects.js';
import {resources} from './pages/resources.js';
import {trace} from './pages/trace.js';
import {traces} from './pages/traces.js';
import {colour, icon, report} from './parts.js';
import {followRun, isLive, onStatus, openFindings, run} from './run.js';
import {themeButton} from './theme.js';

// A page with a detail shows that when its address has the detail's key.
const pages = [
  {id: 'resources', title: 'Resources', show: resources, icon: 'M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z'},
  {id: 'logs', title: 'Logs', show: logs, icon: 'M4 6h16M4 10h11M4 14h16M4 18h8'},
  {id: 'objects', title: 'Custom resources', show: objects, detail: ['name', object], icon: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9'},
  {id: 'crds', title: 'CRDs', show: crds, icon: 'M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h7'},
  {id: 'findings', title: 'Findings', show: findings, icon: 'M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM12 8v5M12 16v.1'},
  {id: 'metrics', title: 'Metrics', show: metrics, icon: 'M4 4v16h16M8 15l4-5 3 3 5-7'},
  {id: 'traces', title: 'Traces', show: traces, detail: ['id', trace], icon: 'M4 6h16M7 12h8M12 18h7'},
  {id: 'events', title: 'Events', show: events, icon: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2'},
];

const main = document.querySelector('main');
let current, leaving;

function drawMenu() {
  update(document.querySelector('nav'), pages.map((page, i) =>
    h('a', {href: `#${page.id}`, 'aria-current': page === current && 'page', title: `Press ${i + 1}`}, icon(page.icon), page.title,
      page.id === 'findings' && openFindings().length > 0 && h('span.tally', openFindings().length))));
}

function route() {
  if (/^#denials\b/.test(location.hash)) history.replaceState(null, '', '#findings?kind=missing-right');
  const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const params = Object.fromEntries(new URLSearchParams(query));
  current = pages.find(page => page.id === id) ?? pages[0];
  leaving?.abort();
  leaving = new AbortController();
  document.title = `${current.title} · AppHost`;
  report('');
  drawMenu();
  main.replaceChildren();
  main.focus();
  const show = current.detail && params[current.detail[0]] ? current.detail[1] : current.show;
  show(main, params, leaving.signal);
}

addEventListener('keydown', event => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog')) return;
  if (event.target.matches('input, select')) {
    if (event.key === 'Escape') main.focus();
  } else if (event.key === '/') {
    event.preventDefault();
    main.querySelector('input')?.focus();
  } else if (pages[event.key - 1]) {
    location.hash = pages[event.key - 1].id;
  }
});

themeButton(document.getElementById('theme'));

const forever = new AbortController().signal;
onStatus(forever, () => {
  run.status?.resources.forEach(resource => colour(resource.name));
  main.classList.toggle('outdated', !isLive());
  update(document.getElementById('banners'), banners());
  update(document.getElementById('run'), runBadge(),
    run.status?.environments.map(environment => h('p', h('strong', environment.name), ' ', h('span.muted', environment.cluster))));
  drawMenu();
  if (!current) {
    addEventListener('hashchange', route);
    route();
  }
});
followRun(forever);
