import { Button } from "@/components/ui/button";
import type { YogaClass } from "@/hooks/useTimetable";

type Props = { lesson: YogaClass; onBook: () => void; onCancel: () => void };

const DAY = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  day: "numeric",
  month: "short",
});
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export function ClassRow({ lesson, onBook, onCancel }: Props) {
  const { title, teacher, places, taken } = lesson;
  const [starts, isBooked] = [new Date(lesson.starts_at), lesson.bookings.length > 0];
  return (
    <li className="flex flex-wrap items-center gap-x-6 gap-y-3 rounded-xl border bg-card p-5">
      <time dateTime={lesson.starts_at} className="w-24 text-sm text-muted-foreground">
        {DAY.format(starts)}
        <span className="block text-lg font-medium text-foreground">{TIME.format(starts)}</span>
      </time>
      <div className="min-w-36 flex-1">
        <h2 className="font-serif text-xl">{title}</h2>
        <p className="text-sm text-muted-foreground" aria-live="polite">
          With {teacher} · {places - taken} of {places} free
        </p>
        {isBooked && <p className="text-sm font-medium text-primary">You are booked</p>}
      </div>
      {isBooked ? (
        <Button variant="outline" aria-label={`Cancel ${title}`} onClick={onCancel}>
          Cancel
        </Button>
      ) : (
        <Button aria-label={`Book ${title}`} disabled={taken >= places} onClick={onBook}>
          {taken >= places ? "Full" : "Book"}
        </Button>
      )}
    </li>
  );
}
