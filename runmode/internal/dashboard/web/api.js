const token = new URLSearchParams(location.search).get('token');

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, {...options, headers: {Authorization: `Bearer ${token}`}});
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

// poll repeats step until the signal aborts. It never overlaps two, and rests while the tab is hidden.
export async function poll(signal, interval, step, failed) {
  for (let first = true; !signal.aborted; first = false) {
    try {
      if (first || !document.hidden) await step();
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
    await new Promise(resolve => setTimeout(resolve, interval));
  }
}

// unreachable tells a run that has gone from one that refused.
export const unreachable = error => error instanceof TypeError;
