import { get, notices } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./view.js";

export function useEvent(target, name, listener) {
  const latest = useRef(null);
  latest.current = listener;
  useLayoutEffect(() => {
    const call = (event) => latest.current(event);
    target.addEventListener(name, call);
    return () => target.removeEventListener(name, call);
  }, [target, name]);
}

// useResource reads a route, unless the path is empty. It reads again every so
// many milliseconds while `until` is false of the data, after a passing fault,
// after any write unless it is `fixed`, and on reload(). A failure keeps the old data.
export function useResource(path, { every, until, fixed } = {}) {
  const [state, setState] = useState({});
  const [turn, setTurn] = useState(0);
  const reload = () => setTurn((n) => n + 1);
  useEvent(notices, "wrote", () => fixed || reload());

  useEffect(() => {
    if (!path) return;
    const leave = new AbortController();
    let timer;
    const again = (ms) => (timer = setTimeout(() => (document.hidden ? again(500) : read()), ms));
    async function read() {
      const { error, ...got } = await get(path, leave.signal).catch((error) => ({ error }));
      if (leave.signal.aborted) return;
      setState((old) => ({ ...(old.path === path && error?.status !== 404 && old), ...got, path, error }));
      if (error) error.passing !== false && again(every ?? 3000);
      else if (every && !until?.(got.data)) again(every);
    }
    read();
    return () => {
      leave.abort();
      clearTimeout(timer);
    };
  }, [path, turn]);

  return { ...(state.path === path && state), reload };
}

// useAction runs one thing at a time for a button or a form, and keeps its failure.
export function useAction() {
  const [state, setState] = useState({});
  const running = useRef(false);
  const of = (work) => async (event) => {
    event?.preventDefault();
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work(event);
      setState({});
    } catch (error) {
      setState({ error });
    } finally {
      running.current = false;
    }
  };
  return { ...state, of };
}

// useFields holds a form's values. bind(name) gives an input its own.
export function useFields(initial) {
  const [values, setValues] = useState(initial);
  const set = (change) => setValues((old) => ({ ...old, ...change }));
  const bind = (name) => ({ name, value: values[name], onInput: (event) => set({ [name]: event.target.value }) });
  return { values, set, bind };
}

export function useTitle(title) {
  useEffect(() => void (document.title = title ? `${title} · Delibera` : "Delibera"), [title]);
}

// The part of the URL after "#" is a path and a query, so that any page can be
// linked to and reloaded with no help from the server.
export function useLocation() {
  const [hash, setHash] = useState(location.hash);
  useEvent(window, "hashchange", () => setHash(location.hash));
  const [path, query] = hash.replace(/^#\/?/, "").split("?");
  const [section, id] = path.split("/");
  return { section, id, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(path, query = {}) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#${path}${text && "?"}${text}`;
}

export const go = (path, query) => void (location.hash = href(path, query));
