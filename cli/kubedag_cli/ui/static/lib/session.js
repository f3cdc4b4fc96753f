import { createContext, useContext } from "../vendor/preact.js";

export const Session = createContext();

/** What api/session gave: `{local, version, title, namespace, namespaces}`. */
export const useSession = () => useContext(Session);
