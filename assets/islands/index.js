// The components that slopweb/ui/islands.py wraps.
import "@fontsource-variable/inter";

export { DetailsTabs, TabList, TabPanels } from "./Changes.jsx";
export { Ago, Clock, Elapsed } from "./clocks.jsx";
export { Code } from "./Code.jsx";
export { Composer } from "./Composer.jsx";
export { ConnectionNotice, Loaded, Toast } from "./connection.jsx";
export { Costs } from "./cost/Costs.jsx";
export { Countdown } from "./Countdown.jsx";
export { AccessReport } from "./data/Access.jsx";
export { Data } from "./data/Data.jsx";
export { Confirm, Dialog, LinkField } from "./dialogs.jsx";
export { Disclosure, DisclosureButton, DisclosurePanel } from "./Disclosure.jsx";
export { Export, Import, ImportFromGit } from "./exchange.jsx";
export { Instructions, Rename, Resendable } from "./forms.jsx";
export { Git } from "./git/Git.jsx";
export { Json } from "./Json.jsx";
export { Back, Follow, Morph, Panel } from "./layout.jsx";
export { MailSettings } from "./MailSettings.jsx";
export { ModelForm } from "./ModelForm.jsx";
export { OutsideBackend } from "./OutsideBackend.jsx";
export { ShowMade } from "./picking/Made.jsx";
export { Preview } from "./Preview.jsx";
export { SecretCard } from "./secrets/SecretCard.jsx";
export { CopyButton, Text } from "./Text.jsx";
export { Row, Timeline, TimelineTools } from "./Timeline.jsx";
export { WarmUp } from "./WarmUp.jsx";
export { Variables } from "./Variables.jsx";
