import { Link } from "react-router";
import { Button } from "@/components/ui/button";

export default function NotFound() {
  return (
    <main className="flex min-h-dvh flex-col items-center justify-center gap-4 p-6 text-center">
      <h1 className="text-2xl font-semibold">There is no page here</h1>
      <Button asChild variant="outline">
        <Link to="/">Go to the start</Link>
      </Button>
    </main>
  );
}
