// The elements that a draft points at.
import { SquareMousePointer, X } from "lucide-react";
import { useSignal } from "./signals.js";
import { useStoredValue } from "./stored.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function usePointers({ draftKey, maxPointers }, onAdded) {
  const [stored, store] = useStoredValue(`slopweb.pointers.${draftKey}`);
  const list = stored ?? [];
  const without = (gone) => list.filter((pointer) => !gone.some((other) => same(pointer, other)));
  const keep = (next) => store(next.length ? next.slice(-maxPointers) : null);
  const add = (...more) => keep([...without(more), ...more]);
  useSignal("picked", (pointer) => (add(pointer), onAdded()));
  useSignal("unpicked", (pointer) => keep(without([pointer])));
  return { list, add, remove: (...gone) => keep(without(gone)) };
}

export function Pointers({ list, remove }) {
  if (!list.length) return null;
  return (
    <ul className="pointers" aria-label="Pointed at">
      {list.map((pointer, index) => (
        <li
          key={index}
          className="chip"
          data-testid="pointer-chip"
          title={`${pointer.file}:${pointer.line}`}
        >
          <SquareMousePointer size={13} aria-hidden />
          <span>{pointer.text || pointer.tag}</span>
          <button
            type="button"
            aria-label={`Remove ${pointer.text || pointer.tag}`}
            onClick={() => remove(pointer)}
          >
            <X size={12} aria-hidden />
          </button>
        </li>
      ))}
    </ul>
  );
}
