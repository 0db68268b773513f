import { Seedling } from "lucide-react";
import { BrowserRouter, NavLink, Route, Routes } from "react-router";
import { useHabits } from "@/hooks/useHabits";
import History from "@/pages/History";
import Home from "@/pages/Home";
import NotFound from "@/pages/NotFound";

const LINK =
  "rounded-full px-4 py-2 text-sm font-medium text-muted-foreground transition hover:text-foreground aria-[current=page]:bg-secondary aria-[current=page]:text-secondary-foreground";

export default function App() {
  const tracker = useHabits();
  return (
    <BrowserRouter>
      <div className="mx-auto max-w-3xl px-4 pb-12 sm:px-6">
        <header className="flex items-center justify-between py-6">
          <p className="flex items-center gap-2 font-serif text-2xl font-semibold">
            <Seedling aria-hidden className="text-primary" /> Tend
          </p>
          <nav className="flex gap-1">
            <NavLink to="/" className={LINK}>
              Today
            </NavLink>
            <NavLink to="/history" className={LINK}>
              History
            </NavLink>
          </nav>
        </header>
        <Routes>
          <Route path="/" element={<Home {...tracker} />} />
          <Route path="/history" element={<History habits={tracker.habits} />} />
          <Route path="*" element={<NotFound />} />
        </Routes>
      </div>
    </BrowserRouter>
  );
}
