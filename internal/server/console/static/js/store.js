// What the browser remembers. Storage can be forbidden; nothing is then kept.

export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`delibera.${name}`) ?? localStorage.getItem(`delibera.${name}`));
  } catch {
    return null;
  }
}

// keep holds a value until the tab closes, or beyond that if lasting.
export function keep(name, value, lasting) {
  try {
    const [use, clear] = lasting ? [localStorage, sessionStorage] : [sessionStorage, localStorage];
    clear.removeItem(`delibera.${name}`);
    use.setItem(`delibera.${name}`, JSON.stringify(value));
  } catch {
    // The value lasts as long as the page.
  }
}
