// Light or dark: the system's, until the user chooses the other.
const NAME = "kubedag.theme";
const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
const apply = () => (document.documentElement.dataset.theme = localStorage.getItem(NAME) ?? "");

export function toggleTheme() {
  const theme = (localStorage.getItem(NAME) ?? system()) === "dark" ? "light" : "dark";
  if (theme === system()) localStorage.removeItem(NAME);
  else localStorage.setItem(NAME, theme);
  apply();
}

apply();
addEventListener("storage", apply);
