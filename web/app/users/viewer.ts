import { createContext, use } from "react";

export const ViewerContext = createContext({ id: "", handle: "", name: "" });

/** The signed-in user. */
export const useViewer = () => use(ViewerContext);

export const profilePath = (user: { handle: string }) => `/users/${user.handle}`;
