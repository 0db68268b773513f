import { Card, CardContent, CardDescription, CardHeader, CardTitle } from "@/components/ui/card";
import { isDone, type Habit } from "@/lib/habits";

const DAYS = Array.from({ length: 20 * 7 }, (_, ago) => ago).reverse();

export default function History({ habits }: { habits: Habit[] }) {
  return (
    <main>
      <h1 className="font-serif text-4xl tracking-tight">The last 20 weeks</h1>
      <p className="mt-2 text-muted-foreground">
        {habits.length ? "One square a day, ending with today." : "Add a habit, and it shows here."}
      </p>
      <div className="mt-6 grid gap-5 sm:grid-cols-2">
        {habits.map((habit) => (
          <Card key={habit.id}>
            <CardHeader>
              <CardTitle className="font-serif">{habit.name}</CardTitle>
              <CardDescription>
                {DAYS.filter((ago) => isDone(habit, ago)).length} of {DAYS.length} days
              </CardDescription>
            </CardHeader>
            <CardContent
              aria-hidden
              className="grid auto-cols-fr grid-flow-col grid-rows-7 gap-0.75"
            >
              {DAYS.map((ago) => (
                <div
                  key={ago}
                  className={`aspect-square rounded-xs ${isDone(habit, ago) ? "bg-primary/85" : "bg-muted"}`}
                />
              ))}
            </CardContent>
          </Card>
        ))}
      </div>
    </main>
  );
}
