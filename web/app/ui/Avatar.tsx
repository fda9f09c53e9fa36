import { useState } from "react";

interface Props {
  user: { handle: string; name: string; avatarUrl?: string | null };
}

/** A user's picture, or else their initial on a colour that follows from their handle. */
export function Avatar({ user: { handle, name, avatarUrl } }: Props) {
  const [brokenUrl, setBrokenUrl] = useState("");
  if (avatarUrl && avatarUrl !== brokenUrl) {
    return <img className="avatar" src={avatarUrl} alt="" onError={() => setBrokenUrl(avatarUrl)} />;
  }
  const hue = [...handle].reduce((sum, letter) => (sum * 47 + letter.codePointAt(0)!) % 360, 0);
  return (
    <span className="avatar" style={{ background: `oklch(0.55 0.11 ${hue})` }} aria-hidden>
      {[...(name || handle)][0]}
    </span>
  );
}
