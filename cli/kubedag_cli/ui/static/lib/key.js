// The key that proves this browser to the server. It is shared by the tabs of this origin, so links open in any of them.
import { go } from "./router.js";

const NAME = "kubedag.key";

export const storedKey = () => localStorage.getItem(NAME) ?? "";

export const keepKey = (key) => localStorage.setItem(NAME, key);

/** Other tabs hear of it through their storage event. */
export function signOut() {
  localStorage.removeItem(NAME);
  location.reload();
}

/** Moves a key out of the address, so that the address can be shared. */
export function takeKey() {
  const [, key] = location.hash.match(/^#key=([\w-]+)$/) ?? [];
  if (!key) return false;
  keepKey(key);
  go("#/", { replace: true });
  return true;
}
