import { createContext, use } from "react";
import type { ShellQuery$data } from "../__generated__/ShellQuery.graphql";

type Viewer = ShellQuery$data["viewer"];

export const ViewerContext = createContext<Viewer>({ id: "", handle: "", name: "", avatarUrl: null });

/** The signed-in user. */
export const useViewer = () => use(ViewerContext);

export const profilePath = (user: { handle: string }) => `/users/${user.handle}`;
