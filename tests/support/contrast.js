// Returns a description of each visible text whose contrast with its background is below WCAG AA for body text.
() => {
  const MIN_CONTRAST = 4.5;
  const parseColour = text => [...text.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
  const blendColours = (top, base, opacity) =>
    base.map((value, index) => value + (top[index] - value) * top[3] * opacity);
  const getLuminance = colour => colour
    .map(value => value / 255)
    .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0);
  const failures = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode.data.trim(), element = walker.currentNode.parentElement;
    const isExempt = element.closest('canvas, :disabled, [data-testid=stIconMaterial], [role=img]');
    if (!text || isExempt || !element.checkVisibility({opacityProperty: true, visibilityProperty: true})) continue;
    const styles = [];
    for (let ancestor = element; ancestor; ancestor = ancestor.parentElement) {
      // A slider's value is a child of its thumb, but is drawn above it.
      const isAbove = element.getBoundingClientRect().top < ancestor.getBoundingClientRect().top;
      if (!(isAbove && element.closest('[data-testid=stSlider]'))) styles.unshift(getComputedStyle(ancestor));
    }
    let background = [255, 255, 255], opacity = 1;
    for (const style of styles) {
      opacity *= style.opacity;
      background = blendColours(parseColour(style.backgroundColor), background, opacity);
    }
    const colour = styles.at(-1)[element instanceof SVGElement ? 'fill' : 'color'];
    const luminances = [blendColours(parseColour(colour), background, opacity), background].map(getLuminance);
    const contrast = (Math.max(...luminances) + 0.05) / (Math.min(...luminances) + 0.05);
    if (contrast < MIN_CONTRAST) failures.push(`${contrast.toFixed(2)}: ${colour} in "${text.slice(0, 30)}"`);
  }
  return failures;
}
