// The page's files are bundled as text.
declare module "*/page/index.html" {
  const text: string;
  export default text;
}
declare module "*/page/script.js" {
  const text: string;
  export default text;
}
declare module "*/page/style.css" {
  const text: string;
  export default text;
}
