import { HabitRow } from "@/components/HabitRow";
import { NewHabit } from "@/components/NewHabit";
import { Plant } from "@/components/Plant";
import { Card } from "@/components/ui/card";
import type { Habits } from "@/hooks/useHabits";
import { isDone } from "@/lib/habits";

function greeting(done: number, total: number): string {
  if (total === 0) return "Plant your first habit.";
  if (done === total) return "In full leaf. Well done.";
  return done === 0 ? "A fresh day to tend." : "Coming along nicely.";
}

export default function Home({ habits, add, toggle, remove }: Habits) {
  const done = habits.filter((habit) => isDone(habit, 0)).length;
  const today = new Date().toLocaleDateString("en", {
    weekday: "long",
    month: "long",
    day: "numeric",
  });
  return (
    <main className="grid grid-cols-1 gap-5">
      <section className="flex items-center justify-between gap-4 rounded-xl bg-primary px-6 py-6 text-primary-foreground sm:px-10">
        <div>
          <p className="text-sm opacity-85">{today}</p>
          <h1 className="mt-2 font-serif text-3xl tracking-tight text-balance sm:text-5xl">
            {greeting(done, habits.length)}
          </h1>
          <p role="status" className="mt-4 opacity-90">
            {done} of {habits.length} done today
          </p>
        </div>
        <Plant growth={done / (habits.length || 1)} />
      </section>
      {habits.length > 0 && (
        <Card>
          <ul className="divide-y">
            {habits.map((habit) => (
              <HabitRow
                key={habit.id}
                habit={habit}
                onToggle={(ago) => toggle(habit, ago)}
                onRemove={() => remove(habit)}
              />
            ))}
          </ul>
        </Card>
      )}
      <NewHabit onAdd={add} />
    </main>
  );
}
