const SELF_EVIDENT = "img, svg, canvas, video, iframe, input, textarea, select, button";

/** Whether there is nothing to see but, at most, a plain background. */
export function isBlank() {
  if (document.body.innerText.trim()) return false;
  return ![...document.body.querySelectorAll("*")].some((element) => {
    const { width, height } = element.getBoundingClientRect();
    if (!width || !height) return false;
    const style = getComputedStyle(element);
    const painted = style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.borderTopWidth !== "0px";
    const fillsPage = width >= innerWidth * 0.95 && height >= innerHeight * 0.95;
    return (
      element.matches(SELF_EVIDENT) || style.backgroundImage !== "none" || (painted && !fillsPage)
    );
  });
}
