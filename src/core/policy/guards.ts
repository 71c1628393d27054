import { resolve } from "node:path";
import { checkAnyLink } from "../guards/any-link.ts";
import { checkCommand } from "../guards/command.ts";
import { checkEmail, parseAddresses } from "../guards/email.ts";
import type { Objection } from "../guards/objection.ts";
import { askingOnce, checkPath, type Files } from "../guards/path.ts";
import { checkTypedCommand } from "../guards/typed-command.ts";
import { checkUrl, normaliseDomain, normaliseOrigin } from "../guards/url.ts";
import type { Inspection } from "../inspection.ts";
import type { PolicyDocument, TypeOptions } from "./document.ts";
import { type Place, PolicyFault } from "./fault.ts";
import { type SessionList, sessionList } from "./lists.ts";

export interface GuardContext {
  /** The policy file's folder, which relative roots start from. */
  readonly folder: string;
  /** The policy's default domains, compiled once for all the arguments that use them. */
  readonly domains: { readonly list: SessionList<Set<string>>; readonly anyHost: boolean };
  /** The cap on a string that does not set its own. */
  readonly longest?: number;
}

export type Guard = (value: string, inspection: Inspection) => Objection | undefined;

const asList = (entries: string[]): string[] => entries;
const asSet = (entries: string[]): Set<string> => new Set(entries);

/** Binds a type's guard to its lists. Plain types have none. */
export function compileGuard(options: TypeOptions, place: Place, context: GuardContext): Guard | undefined {
  switch (options.type) {
    case "url":
      return urlGuard(options, place, context);
    case "email":
      return emailGuard(options, place);
    case "path":
      return pathGuard(options, place, context);
    case "command":
      return commandGuard(options, place);
    default:
      return undefined;
  }
}

export function acceptsAnyHost(options: TypeOptions, context: GuardContext): boolean {
  if (options.type !== "url") return false;
  return options.anyLink || (options.domains ? options.domains.includes("*") : context.domains.anyHost);
}

export function domainList(domains: PolicyDocument["domains"], place: Place): SessionList<Set<string>> {
  const normalise = (entry: string): string => (entry === "*" ? entry : normaliseDomain(entry));
  return sessionList([domains ?? []].flat(), [...place, "domains"], normalise, asSet);
}

function urlGuard(options: TypeOptions, place: Place, context: GuardContext): Guard {
  const domains = options.domains ? domainList(options.domains, place) : context.domains.list;
  const origins = sessionList(options.origins ?? [], [...place, "origins"], normaliseOrigin, asSet);
  const subdomains = options.subdomains ?? true;
  if (options.anyLink) {
    if (options.resolve)
      throw new PolicyFault([...place, "resolve"], "cannot be true with `anyLink`, which looks nothing up");
    return (value, inspection) =>
      checkAnyLink(
        value,
        { domains: domains(inspection.vars), origins: origins(inspection.vars), subdomains },
        inspection,
      );
  }
  const anyHost = acceptsAnyHost(options, context);
  if (anyHost && options.resolve === false) {
    throw new PolicyFault([...place, "resolve"], 'cannot be false with "*", which must know that a host is public');
  }
  const mustResolve = anyHost || options.resolve === true;
  return (value, { vars, links }) =>
    checkUrl(value, { domains: domains(vars), origins: origins(vars), subdomains, anyHost, mustResolve }, links);
}

function emailGuard(options: TypeOptions, place: Place): Guard {
  const domains = options.domains && sessionList([options.domains].flat(), [...place, "domains"], mailDomain, asList);
  const addresses = options.addresses && sessionList(options.addresses, [...place, "addresses"], oneAddress, asList);
  return (value, { vars }) => checkEmail(value, { domains: domains?.(vars), addresses: addresses?.(vars) });
}

function mailDomain(entry: string): string {
  if (entry === "*") throw new Error("to accept any address, leave `domains` out");
  if (entry.startsWith("*.")) throw new Error("mail domains match exactly; list each one");
  return normaliseDomain(entry);
}

function oneAddress(entry: string): string {
  const [address, ...more] = parseAddresses(entry) ?? [];
  if (address === undefined || more.length > 0) throw new Error(`\`${entry}\` is not one mail address`);
  return address;
}

function pathGuard(options: TypeOptions, place: Place, context: GuardContext): Guard {
  if (!options.roots) throw new PolicyFault(place, "a path needs `roots`, such as { type: path, roots: [.] }");
  const root = (entry: string): string => {
    if (entry.startsWith("~")) throw new Error("`~` is not expanded; write the folder's full path");
    return resolve(context.folder, entry);
  };
  const roots = sessionList(options.roots, [...place, "roots"], root, asList);
  const except = options.except ?? [];
  // A missing variable would drop the exception, and so widen what passes.
  if (except.some((glob) => glob.includes("$vars."))) throw new PolicyFault([...place, "except"], "cannot use `$vars`");
  // An inspection lasts for one call, and so does what it has learnt of the disk.
  const disks = new WeakMap<Inspection, Files>();
  return (value, inspection) => {
    const files = disks.get(inspection) ?? askingOnce(inspection.files);
    disks.set(inspection, files);
    return checkPath(value, { roots: roots(inspection.vars), except }, files);
  };
}

function commandGuard({ allow, typed }: TypeOptions, place: Place): Guard {
  if (!allow)
    throw new PolicyFault(place, "a command needs `allow`, such as { type: command, allow: [ls, git status] }");
  const lists = { allow };
  if (typed) return (value, { requests = [] }) => checkTypedCommand(value, lists, requests);
  return (value) => checkCommand(value, lists);
}
