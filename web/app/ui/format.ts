const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const MINUTES_IN = { year: 365 * 24 * 60, day: 24 * 60, hour: 60, minute: 1 };

export function ago(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  for (const [unit, length] of Object.entries(MINUTES_IN)) {
    if (minutes >= length) return relative.format(-Math.floor(minutes / length), unit as keyof typeof MINUTES_IN);
  }
  return "just now";
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
