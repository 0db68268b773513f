import {
  ExternalLink,
  Monitor,
  Palette,
  RotateCw,
  Smartphone,
  SquareMousePointer,
  SquareTerminal,
  Tablet,
} from "lucide-react";

const WIDTHS = { Desktop: Monitor, Tablet, Phone: Smartphone };

/** `width`, `console` and `picking` are each a value and its setter. A guest has no `console`. */
export function PreviewBar({ frame, onLoad, width, console, mayPick, picking, theme }) {
  function go(event) {
    event.preventDefault();
    onLoad(`/${event.target.elements.path.value.trim().replace(/^\//, "")}`);
  }
  const hasErrors = frame.lines.some(({ level }) => level === "error");
  return (
    <header className="bar">
      <Tool
        icon={SquareMousePointer}
        label="Point at something in the app"
        data-testid="pick-button"
        hidden={!mayPick}
        disabled={!picking}
        aria-pressed={picking && picking[0]}
        onClick={() => picking[1](!picking[0])}
      />
      <Tool
        icon={Palette}
        label="Theme"
        data-testid="theme-button"
        hidden={!theme}
        aria-pressed={theme[0]}
        onClick={() => theme[1](!theme[0])}
      />
      <Tool icon={RotateCw} label="Reload the app" onClick={() => onLoad()} />
      <form onSubmit={go}>
        <input
          key={frame.path}
          name="path"
          defaultValue={frame.path}
          aria-label="Path in the app"
          autoComplete="off"
          spellCheck={false}
        />
      </form>
      <div className="widths">
        {Object.entries(WIDTHS).map(([name, icon]) => (
          <Tool
            key={name}
            icon={icon}
            label={`${name} width`}
            aria-pressed={name === width[0]}
            onClick={() => width[1](name)}
          />
        ))}
      </div>
      <Tool
        icon={SquareTerminal}
        label="Console"
        hidden={!console}
        data-alert={hasErrors}
        aria-pressed={console[0]}
        onClick={() => console[1](!console[0])}
      />
      <a
        className="button icon"
        href={frame.origin + frame.path}
        target="_blank"
        rel="noopener noreferrer"
        aria-label="Open the app in a new tab"
        title="Open the app in a new tab"
      >
        <ExternalLink size={15} aria-hidden />
      </a>
    </header>
  );
}

function Tool({ icon: Icon, label, ...props }) {
  return (
    <button type="button" className="button icon" aria-label={label} title={label} {...props}>
      <Icon size={15} aria-hidden />
    </button>
  );
}
