import { Check, Flame, Trash2 } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { daysAgo, isDone, streak, type Habit } from "@/lib/habits";
import { cn } from "@/lib/utils";

type Props = { habit: Habit; onToggle: (ago: number) => void; onRemove: () => void };

export function HabitRow({ habit, onToggle, onRemove }: Props) {
  const days = streak(habit);
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-3 px-4 py-4 sm:px-6">
      <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-3 gap-y-1">
        <h2 className="truncate font-medium">{habit.name}</h2>
        {days > 1 && (
          <Badge>
            <Flame aria-hidden /> {days} days
          </Badge>
        )}
      </div>
      <div className="order-last flex w-full justify-between gap-1.5 sm:order-none sm:w-auto">
        {[6, 5, 4, 3, 2, 1, 0].map((ago) => {
          const done = isDone(habit, ago);
          const weekday = daysAgo(ago).toLocaleDateString("en", { weekday: "long" });
          return (
            <button
              key={ago}
              aria-label={`${habit.name}, ${ago ? weekday : "today"}`}
              aria-pressed={done}
              onClick={() => onToggle(ago)}
              className={cn(
                "grid size-9 place-items-center rounded-full text-xs font-medium transition",
                done
                  ? "bg-secondary text-secondary-foreground"
                  : "text-muted-foreground hover:bg-muted",
                ago === 0 && "border-2 border-primary text-primary",
                ago === 0 && done && "bg-primary text-primary-foreground",
              )}
            >
              {done ? <Check className="size-4" strokeWidth={2.5} /> : weekday.slice(0, 2)}
            </button>
          );
        })}
      </div>
      <Button variant="ghost" size="icon" aria-label={`Remove ${habit.name}`} onClick={onRemove}>
        <Trash2 className="text-muted-foreground" />
      </Button>
    </li>
  );
}
