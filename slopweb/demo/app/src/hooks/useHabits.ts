import { useEffect, useState } from "react";
import { toast } from "sonner";
import { dayKey, daysAgo, sampleHabits, type Habit } from "@/lib/habits";

const KEY = "tend.habits";

function load(): Habit[] {
  try {
    const saved = JSON.parse(localStorage.getItem(KEY) ?? "");
    return Array.isArray(saved) ? saved : sampleHabits();
  } catch {
    return sampleHabits();
  }
}

export function useHabits() {
  const [habits, setHabits] = useState(load);
  useEffect(() => localStorage.setItem(KEY, JSON.stringify(habits)), [habits]);

  function add(name: string) {
    setHabits([...habits, { id: crypto.randomUUID(), name, days: [] }]);
  }

  function toggle(habit: Habit, ago: number) {
    const day = dayKey(daysAgo(ago));
    const others = habit.days.filter((other) => other !== day);
    const days = others.length < habit.days.length ? others : [...others, day];
    setHabits(habits.map((other) => (other === habit ? { ...habit, days } : other)));
  }

  function remove(habit: Habit) {
    setHabits(habits.filter((other) => other !== habit));
    const undo = () => setHabits((current) => [...current, habit]);
    toast(`Removed “${habit.name}”`, { action: { label: "Undo", onClick: undo } });
  }

  return { habits, add, toggle, remove };
}

export type Habits = ReturnType<typeof useHabits>;
