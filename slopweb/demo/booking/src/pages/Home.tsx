import { Waves } from "lucide-react";
import { useState } from "react";
import { AccountDialog } from "@/components/AccountDialog";
import { ClassRow } from "@/components/ClassRow";
import { Button } from "@/components/ui/button";
import { useTimetable } from "@/hooks/useTimetable";
import { useUser } from "@/hooks/useUser";
import { supabase } from "@/integrations/supabase/client";

export default function Home() {
  const user = useUser();
  const { classes, hasFailed, load, book, cancel } = useTimetable(user?.id);
  const [signingIn, setSigningIn] = useState<{ toBook?: number }>();

  function signedIn() {
    if (signingIn?.toBook) book(signingIn.toBook);
    setSigningIn(undefined);
  }

  return (
    <div className="mx-auto max-w-2xl px-4 py-8">
      <header className="flex items-center justify-between gap-4">
        <p className="flex items-center gap-2 font-medium text-primary">
          <Waves aria-hidden /> Stillwater Yoga
        </p>
        <Button variant="ghost" onClick={() => (user ? supabase.auth.signOut() : setSigningIn({}))}>
          {user ? "Sign out" : "Sign in"}
        </Button>
      </header>
      <main>
        <h1 className="mt-10 mb-6 font-serif text-4xl">Find your place on the mat</h1>
        {hasFailed && (
          <p role="alert" className="mb-4 text-destructive">
            The timetable did not load.
            <Button variant="link" onClick={load}>
              Try again
            </Button>
          </p>
        )}
        {!classes && !hasFailed && <p role="status">Loading the timetable…</p>}
        {classes?.length === 0 && <p>No class is planned yet. Look in again soon.</p>}
        <ul className="grid gap-3">
          {classes?.map((lesson) => (
            <ClassRow
              key={lesson.id}
              lesson={lesson}
              onBook={() => (user ? book(lesson.id) : setSigningIn({ toBook: lesson.id }))}
              onCancel={() => cancel(lesson.id)}
            />
          ))}
        </ul>
      </main>
      {signingIn && (
        <AccountDialog
          startsAsNew={Boolean(signingIn.toBook)}
          onDone={signedIn}
          onClose={() => setSigningIn(undefined)}
        />
      )}
    </div>
  );
}
