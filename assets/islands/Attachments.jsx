// The images of a draft. Each is uploaded as it is added, so only its hash waits in the browser.
import { ImagePlus, LoaderCircle, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { request } from "./api.js";
import { useStoredValue } from "./stored.js";

async function upload(file, maxBytes) {
  if (file.size > maxBytes) {
    throw new Error(`${file.name} is larger than ${maxBytes / 1e6} MB. Save a smaller copy.`);
  }
  const address = `/api/images?${new URLSearchParams({ name: file.name })}`;
  const reply = await request(address, { method: "POST", body: file });
  if (reply.error) throw new Error(reply.error);
  return reply;
}

export function useAttachments({ draftKey, maxImages, maxImageBytes }, setError) {
  const [stored, store] = useStoredValue(`slopweb.images.${draftKey}`);
  const images = stored ?? [];
  const latest = useRef(images);
  const [uploading, setUploading] = useState([]);

  function keep(next) {
    latest.current = next;
    store(next.length ? next : null);
  }

  const remove = (...gone) =>
    keep(latest.current.filter(({ hash }) => !gone.some((image) => image.hash === hash)));

  function restore(uploaded) {
    remove(...uploaded);
    keep([...latest.current, ...uploaded]);
  }

  async function add(fileList) {
    const files = [...fileList];
    const errors = new Set();
    setError("");
    setUploading((others) => [...others, ...files]);
    for (const file of files) {
      try {
        if (latest.current.length >= maxImages) {
          throw new Error(`A prompt can have at most ${maxImages} images.`);
        }
        restore([await upload(file, maxImageBytes)]);
      } catch (error) {
        setError([...errors.add(error.message)].join("\n"));
      }
      setUploading((others) => others.filter((other) => other !== file));
    }
  }

  function onPaste(event) {
    const { files, types } = event.clipboardData;
    // Office programs put a picture of the copied text beside the text itself.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    add(files);
  }

  return { images, uploading, add, restore, remove, onPaste, dropping: useDrop(add) };
}

/** Files can be dropped anywhere. A near miss would otherwise replace the page with the image. */
function useDrop(onFiles) {
  const [dropping, setDropping] = useState(false);
  const onDrag = useEffectEvent((event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDropping(event.type === "dragover");
    if (event.type === "drop") onFiles(event.dataTransfer.files);
  });
  useEffect(() => {
    const done = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"]) {
      addEventListener(type, (event) => onDrag(event), { signal: done.signal });
    }
    return () => done.abort();
  }, []);
  return dropping;
}

export function Attachments({ images, uploading, remove }) {
  if (!images.length && !uploading.length) return null;
  return (
    <ul className="attachments" aria-label="Attached images">
      {images.map((image) => (
        <li key={image.hash} data-testid="attachment">
          <img src={`/api/images/${image.hash}`} alt={image.name} title={image.name} />
          <button type="button" aria-label={`Remove ${image.name}`} onClick={() => remove(image)}>
            <X size={12} aria-hidden />
          </button>
        </li>
      ))}
      {uploading.length > 0 && (
        <li aria-label="Uploading">
          <LoaderCircle size={16} className="spinner" aria-hidden />
        </li>
      )}
    </ul>
  );
}

export function AttachButton({ onFiles }) {
  const input = useRef(null);
  function onChange({ target }) {
    onFiles(target.files);
    target.value = "";
  }
  return (
    <>
      <button
        type="button"
        className="button icon"
        aria-label="Attach images"
        title="Attach, paste or drop images"
        onClick={() => input.current.click()}
      >
        <ImagePlus size={16} aria-hidden />
      </button>
      <input
        ref={input}
        type="file"
        data-testid="attach-input"
        accept="image/png,image/jpeg,image/webp,image/gif"
        multiple
        hidden
        onChange={onChange}
      />
    </>
  );
}
