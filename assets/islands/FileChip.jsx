// An attached file that is not a picture. It is never shown itself, only downloaded.
import {
  AudioLines,
  Braces,
  File,
  FileText,
  Film,
  LoaderCircle,
  PenTool,
  Sheet,
  Type,
} from "lucide-react";

/** @type {Record<string, import("lucide-react").LucideIcon>} */
const ICONS = {
  table: Sheet,
  json: Braces,
  pdf: FileText,
  word: FileText,
  text: FileText,
  svg: PenTool,
  font: Type,
  audio: AudioLines,
  video: Film,
  uploading: LoaderCircle,
};

/**
 * Without a `hash`, as for a guest, there is nothing to download.
 * @param {{ name: string, hash: string, kind: string, label: string }} props
 */
export function FileChip({ name, hash, kind, label }) {
  const Icon = ICONS[kind] ?? File;
  const Chip = hash ? "a" : "span";
  const href = `/api/attachments/${hash}?${new URLSearchParams({ name })}`;
  const link = hash ? { href, download: name, title: `Download ${name}` } : { title: name };
  return (
    <Chip className="file-chip" data-testid="file-chip" {...link}>
      <Icon size={18} className={kind === "uploading" ? "spinner" : ""} aria-hidden />
      <strong dir="auto">{name}</strong>
      <small>{label}</small>
    </Chip>
  );
}
