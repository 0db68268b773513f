import { version } from "react";
import { Waves } from "lucide-react";
import { Link } from "react-router-dom";
import sea from "@/assets/sea.jpg";
import { Button } from "@/components/ui/button";

export default function Index() {
  return (
    <main className="container space-y-4 py-8 animate-in fade-in duration-0">
      <h1 className="spaced font-display text-4xl text-brand">{import.meta.env.VITE_HARBOUR}</h1>
      <p className={`text-${"green"}-700 second:nudge-8`}>React {version.split(".")[0]}</p>
      <article className="panel story text-ink/50">
        <h2>High water</h2>
        <blockquote>At ten past six.</blockquote>
      </article>
      <img src={sea} alt="The sea" className="shadow ring" />
      <img src="/flag.svg" alt="A flag" />
      <Button className="px-8">
        <Link to="/week">
          <Waves /> Week
        </Link>
      </Button>
    </main>
  );
}
