export type Habit = { id: string; name: string; days: string[] };

export function daysAgo(count: number): Date {
  const date = new Date();
  date.setDate(date.getDate() - count);
  return date;
}

/** A local date, so that an evening's tick does not land on tomorrow. */
export function dayKey(date: Date): string {
  return `${date.getFullYear()}-${date.getMonth() + 1}-${date.getDate()}`;
}

export function isDone(habit: Habit, ago: number): boolean {
  return habit.days.includes(dayKey(daysAgo(ago)));
}

/** Days in a row. Today does not break a streak until it is over. */
export function streak(habit: Habit): number {
  const start = isDone(habit, 0) ? 0 : 1;
  let ago = start;
  while (isDone(habit, ago)) ago++;
  return ago - start;
}

export function sampleHabits(): Habit[] {
  const samples: [name: string, doneToday: boolean, run: number][] = [
    ["Morning walk", true, 11],
    ["Read 20 pages", true, 4],
    ["Practise guitar", false, 2],
    ["Lights out by 11", false, 6],
  ];
  return samples.map(([name, doneToday, run], index) => {
    const done = (ago: number) =>
      ago === 0 ? doneToday : ago <= run || (ago > run + 1 && Math.sin(ago ** 2 + index) > -0.6);
    const days = Array.from({ length: 140 }, (_, ago) => ago).filter(done);
    return { id: `sample-${index}`, name, days: days.map((ago) => dayKey(daysAgo(ago))) };
  });
}
