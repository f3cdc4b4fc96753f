// The key that proves this browser to the server. It is shared by the tabs of this origin, so links open in any of them.
import { go } from "./router.js";

const NAME = "kubedag.key";

export const storedKey = () => localStorage.getItem(NAME) ?? "";

/** Moves a key out of the address, so that the address can be shared. */
export function takeKey() {
  const [, key] = location.hash.match(/^#key=([\w-]+)$/) ?? [];
  if (!key) return false;
  localStorage.setItem(NAME, key);
  go("#/", { replace: true });
  return true;
}
