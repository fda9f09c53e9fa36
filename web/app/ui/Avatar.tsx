/** A user's initial, on a colour that follows from their handle. */
export function Avatar({ user }: { user: { handle: string; name: string } }) {
  const hue = [...user.handle].reduce((sum, letter) => (sum * 47 + letter.codePointAt(0)!) % 360, 0);
  return (
    <span className="avatar" style={{ background: `oklch(0.55 0.11 ${hue})` }} aria-hidden>
      {[...user.name][0]}
    </span>
  );
}
