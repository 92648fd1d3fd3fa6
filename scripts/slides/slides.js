// The speaker's window has no style sheet of ours, so formulas in the notes are MathML, which needs none.
for (const formula of document.querySelectorAll(".math")) {
  katex.render(formula.textContent, formula, {
    displayMode: formula.classList.contains("display"),
    output: formula.closest(".notes") ? "mathml" : "htmlAndMathml",
    throwOnError: false,
  });
}

// Notes belong to the whole slide, even if they were written after a pause.
for (const notes of document.querySelectorAll(".notes")) notes.closest("section").append(notes);

// Shrink a slide until it fits, and give its figure whatever room is left.
function fitSlide(slide = Reveal.getCurrentSlide()) {
  const { width, height } = Reveal.getConfig();
  const figure = slide.querySelector("img");
  figure?.style.removeProperty("height");
  for (let percent = 100; percent >= 40; percent -= 4) {
    slide.style.fontSize = `${percent}%`;
    if (slide.scrollWidth <= width && slide.scrollHeight <= height) break;
  }
  if (figure) figure.style.height = `${figure.offsetHeight + height - slide.scrollHeight - 2}px`;
}
for (const event of ["ready", "slidechanged"]) Reveal.on(event, () => fitSlide());
Reveal.on("pdf-ready", () => Reveal.getSlides().forEach((slide) => fitSlide(slide)));
document.fonts.addEventListener("loadingdone", () => Reveal.isReady() && fitSlide());

Reveal.initialize({
  width: 1280,
  height: 720,
  center: false,
  hash: true,
  slideNumber: "c/t",
  transition: "none",
  scrollActivationWidth: null,
  pdfSeparateFragments: false,
  pdfMaxPagesPerSlide: 1,
  plugins: [RevealNotes],
});
