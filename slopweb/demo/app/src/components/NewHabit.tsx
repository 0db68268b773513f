import { Plus } from "lucide-react";
import { useState, type FormEvent } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/input";

export function NewHabit({ onAdd }: { onAdd: (name: string) => void }) {
  const [name, setName] = useState("");

  function submit(event: FormEvent) {
    event.preventDefault();
    onAdd(name.trim());
    setName("");
  }

  return (
    <form onSubmit={submit} className="flex gap-2">
      <Input
        aria-label="New habit"
        placeholder="Something small, like “Stretch for five minutes”"
        required
        pattern=".*\S.*"
        maxLength={40}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Button>
        <Plus aria-hidden /> Add habit
      </Button>
    </form>
  );
}
