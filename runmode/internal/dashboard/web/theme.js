// The system's choice holds until the button is pressed.
export function themeButton(button) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const dark = () => (sessionStorage.theme ?? (system.matches ? 'dark' : 'light')) === 'dark';
  const apply = () => {
    document.documentElement.dataset.theme = dark() ? 'dark' : 'light';
    button.textContent = dark() ? 'Light theme' : 'Dark theme';
  };
  button.onclick = () => {
    sessionStorage.theme = dark() ? 'light' : 'dark';
    apply();
  };
  system.onchange = apply;
  apply();
}
