import { type SyntheticEvent, useState } from "react";
import { Button } from "@/components/ui/button";
import {
  Dialog,
  DialogContent,
  DialogDescription,
  DialogHeader,
  DialogTitle,
} from "@/components/ui/dialog";
import { Input } from "@/components/ui/input";
import { Label } from "@/components/ui/label";
import { supabase } from "@/integrations/supabase/client";

type Props = { startsAsNew: boolean; onDone: () => void; onClose: () => void };

export function AccountDialog({ startsAsNew, onDone, onClose }: Props) {
  const [isNew, setNew] = useState(startsAsNew);
  const [problem, setProblem] = useState("");
  const [isBusy, setBusy] = useState(false);

  async function submit(event: SyntheticEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const given = { email: `${form.get("email")}`, password: `${form.get("password")}` };
    setBusy(true);
    const { auth } = supabase;
    const { data, error } = await (isNew ? auth.signUp(given) : auth.signInWithPassword(given));
    setBusy(false);
    if (data.session) onDone();
    else
      setProblem(error?.message ?? "Confirm your address by the link that we sent, then sign in.");
  }

  return (
    <Dialog open onOpenChange={onClose}>
      <DialogContent>
        <DialogHeader>
          <DialogTitle>{isNew ? "Join the studio" : "Welcome back"}</DialogTitle>
          <DialogDescription>With an account, you can cancel from any device.</DialogDescription>
        </DialogHeader>
        <form className="grid gap-3" onSubmit={submit}>
          <Label htmlFor="email">E-mail</Label>
          <Input id="email" name="email" type="email" autoComplete="email" required />
          <Label htmlFor="password">Password</Label>
          <Input
            id="password"
            name="password"
            type="password"
            minLength={6}
            autoComplete={isNew ? "new-password" : "current-password"}
            required
          />
          <p role="alert" className="text-sm text-destructive">
            {problem}
          </p>
          <Button disabled={isBusy}>{isNew ? "Create account" : "Sign in"}</Button>
          <Button type="button" variant="link" onClick={() => setNew(!isNew)}>
            {isNew ? "I have an account" : "I am new here"}
          </Button>
        </form>
      </DialogContent>
    </Dialog>
  );
}
